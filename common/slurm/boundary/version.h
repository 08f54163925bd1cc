/* boundary/ is all that the plugins and the engine share: plain structs and tables of functions, the same for every
 * release of Slurm. Strings are borrowed and may be NULL, unless a comment says otherwise. */
#pragma once

#include <stdint.h>

/* The checksum of the boundary's files, so that no change can forget it. scripts/layers.sh checks it. */
#define TG_BOUNDARY_VERSION 3639844659U

/* How each of the engine's tables begins. This alone never changes. */
struct tg_version {
  uint32_t boundary;
  const char* release;
};
