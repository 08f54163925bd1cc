/* Stands in for the header that Slurm's configure script writes. The compiler is given the two TG_ macros. */
#pragma once

#define SLURM_VERSION_NUMBER TG_SLURM_NUMBER
#define SLURM_VERSION_STRING TG_SLURM_TEXT
#define SLURM_VERSION_NUM(year, month, micro) ((year) * 65536 + (month) * 256 + (micro))
#define SLURM_VERSION_MAJOR(number) ((number) / 65536)
#define SLURM_VERSION_MINOR(number) ((number) / 256 % 256)
#define SLURM_VERSION_MICRO(number) ((number) % 256)
