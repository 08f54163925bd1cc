/* All that Slurm's internal headers need of its config.h. Nothing here changes the layout of a struct. */
#pragma once

#define HAVE___BUILTIN_BSWAP64 1
#define HAVE_STDINT_H 1
#define HAVE_INTTYPES_H 1
