/* The ctxpress plugin ABI. docs/plugins.md describes the JSON messages.
 *
 * No memory changes hands. Whatever one side passes is lent until the call returns, and the other
 * side copies what it wants to keep. No exception or longjmp may leave an entry point.
 */
#ifndef CTX_PLUGIN_H
#define CTX_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef _WIN32
#define CTX_EXPORT __declspec(dllexport)
#else
#define CTX_EXPORT __attribute__((visibility("default")))
#endif

#define CTX_PLUGIN_ABI_VERSION 1

/* What an entry point returns, and so what its reply is. */
enum {
    CTX_OK = 0,      /* the JSON result */
    CTX_FAILED = 1,  /* an error message */
    CTX_PANICKED = 2 /* the message of a caught panic or exception */
};

/* UTF-8. JSON from the host has no white space between tokens, keeps the documented key order,
 * and is followed by a zero byte that `len` does not count. */
typedef struct {
    const char *data;
    size_t len;
} CtxBytes;

/* A range of bytes in a text. */
typedef struct {
    size_t start;
    size_t end;
} CtxSpan;

/* Any thread may call these, with `context` first, until the entry point returns. */
typedef struct {
    const void *context;
    /* Appends to the reply. */
    void (*reply)(const void *context, CtxBytes bytes);
    /* The tokens of a text in the request's encoding. Outside ctx_plugin_run it is 0. */
    size_t (*count)(const void *context, CtxBytes text);
    /* Writes at most `room` of the text's protected spans, and returns how many there are. */
    size_t (*protected_spans)(const void *context, CtxBytes text, CtxSpan *spans, size_t room);
} CtxHost;

/* Returns CTX_PLUGIN_ABI_VERSION. The host calls nothing else unless it matches. */
CTX_EXPORT uint32_t ctx_plugin_abi_version(void);

/* Replies with the list of stages. */
CTX_EXPORT int32_t ctx_plugin_describe(const CtxHost *host);

/* Builds the stage that `request` names, and replies with its phase. `*stage` may stay NULL. */
CTX_EXPORT int32_t ctx_plugin_build(const CtxHost *host, CtxBytes request, void **stage);

/* Replies with edits. Several threads may run one stage at once. */
CTX_EXPORT int32_t ctx_plugin_run(const CtxHost *host, CtxBytes view, void *stage);

/* Called once, on any thread, for each build that returned CTX_OK. */
CTX_EXPORT void ctx_plugin_free(void *stage);

#ifdef __cplusplus
}
#endif

#endif
