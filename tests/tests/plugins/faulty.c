/* A plugin whose version and replies are chosen with -D. */
#include <string.h>

#include "ctx_plugin.h"

#ifndef VERSION
#define VERSION CTX_PLUGIN_ABI_VERSION
#endif
#ifndef NAME
#define NAME "faulty"
#endif
#ifndef EDITS
#define EDITS "{}"
#endif
#ifndef STATUS
#define STATUS CTX_OK
#endif

static int32_t answer(const CtxHost *host, const char *reply, int32_t status) {
    host->reply(host->context, (CtxBytes){reply, strlen(reply)});
    return status;
}

uint32_t ctx_plugin_abi_version(void) { return VERSION; }

#ifndef VERSION_ONLY
int32_t ctx_plugin_describe(const CtxHost *host) {
    return answer(host, "[{\"name\":\"" NAME "\",\"summary\":\"For tests.\"}]", CTX_OK);
}

int32_t ctx_plugin_build(const CtxHost *host, CtxBytes request, void **stage) {
    return answer(host, "{\"phase\":\"rewrite\"}", CTX_OK);
}

int32_t ctx_plugin_run(const CtxHost *host, CtxBytes view, void *stage) {
    return answer(host, EDITS, STATUS);
}

void ctx_plugin_free(void *stage) {}
#endif
