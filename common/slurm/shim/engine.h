#pragma once

#define TG_ENGINE_FILE "tollgate-engine.so"
/* The small part that sbatch and slurmstepd load, which reads no policy. */
#define TG_SPANK_FILE "tollgate-spank.so"

enum { TG_FAULT_SIZE = 1024 };

/* The table of that name in one of the engine's files. NULL, with the cause in `fault`, if the file does not load or is
 * for another version of the boundary. */
const void* tg_load_engine(const char* file, const char* table, char fault[TG_FAULT_SIZE]);
