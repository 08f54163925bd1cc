/* Marks both ends of the code that the compiler has found hot, for job_submit/hooks/hot_code.h. */
SECTIONS {
  .text.hot : ALIGN(4096) {
    HIDDEN(tollgate_hot_code_begin = .);
    *(.text.hot .text.hot.*)
    HIDDEN(tollgate_hot_code_end = .);
  }
} INSERT BEFORE .text;
