#include "slurm/shim/engine.h"

#include <dlfcn.h>
#include <stdio.h>

#include "slurm/boundary/version.h"

/* `tollgate doctor` reads these two from a plugin's file. */
const uint32_t tollgate_boundary = TG_BOUNDARY_VERSION;
const char tollgate_engine_folder[] = TG_ENGINE_FOLDER;

const void* tg_load_engine(const char* file, const char* table, char fault[TG_FAULT_SIZE]) {
  char path[sizeof tollgate_engine_folder + 64];
  snprintf(path, sizeof path, "%s/%s", tollgate_engine_folder, file);
  void* library = dlopen(path, RTLD_LAZY | RTLD_NODELETE);
  const struct tg_version* version = library ? dlsym(library, table) : NULL;
  if (!version) {
    snprintf(fault, TG_FAULT_SIZE, "the engine does not load: %s", dlerror());
    return NULL;
  }
  if (version->boundary != tollgate_boundary) {
    snprintf(fault, TG_FAULT_SIZE,
             "the plugin was built for another engine than that of tollgate %s in %s; run `tollgate-build-plugins "
             "--install`",
             version->release, tollgate_engine_folder);
    return NULL;
  }
  return version;
}
