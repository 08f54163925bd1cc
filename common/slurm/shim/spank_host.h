#pragma once

#include <slurm/spank.h>

/* So the boundary's handle is SPANK's own, with no cast. */
#define tg_handle spank_handle
#include "slurm/boundary/spank.h"

#define TG_CALL(result, name, parameters) result tg_##name parameters;
#include "slurm/boundary/spank_calls.inc"
#undef TG_CALL
