/* A whole ctxpress plugin in C. Its stage removes a last line that starts "Sent from my ".
 *
 *     cc -shared -fPIC -I plugins -o libphone_footer.so plugins/minimal-c/phone_footer.c
 *
 * It works on the JSON as text, to need no library. A larger plugin should use a parser.
 */
#include <string.h>

#include "ctx_plugin.h"

static const char POSITION[] = "{\"position\":";
static const char TEXT[] = ",\"text\":\"";
static const char FOOTER[] = "\\nSent from my ";
/* Room for the name of a device. A longer line is part of the message. */
static const size_t LONGEST_DEVICE = 16;

static void send(const CtxHost *host, const char *start, const char *end) {
    host->reply(host->context, (CtxBytes){start, (size_t)(end - start)});
}

static void say(const CtxHost *host, const char *text) { send(host, text, text + strlen(text)); }

/* Where the footer starts in the inside of a JSON string, or NULL. */
static const char *find_footer(const char *text) {
    const char *last_line = NULL;
    for (; *text != '"'; text += *text == '\\' ? 2 : 1) {
        if (text[0] == '\\' && text[1] == 'n') last_line = text;
    }
    size_t length = sizeof FOOTER - 1;
    if (!last_line || strncmp(last_line, FOOTER, length) != 0) return NULL;
    return (size_t)(text - last_line) <= length + LONGEST_DEVICE ? last_line : NULL;
}

uint32_t ctx_plugin_abi_version(void) { return CTX_PLUGIN_ABI_VERSION; }

int32_t ctx_plugin_describe(const CtxHost *host) {
    say(host, "[{\"name\":\"phone_footer\",\"summary\":\"Removes a last line such as 'Sent from my phone'.\"}]");
    return CTX_OK;
}

int32_t ctx_plugin_build(const CtxHost *host, CtxBytes request, void **stage) {
    (void)request;
    *stage = NULL;
    say(host, "{\"phase\":\"rewrite\"}");
    return CTX_OK;
}

/* It proposes the edit for every part. The host's guard refuses those to system prompts and files. */
int32_t ctx_plugin_run(const CtxHost *host, CtxBytes view, void *stage) {
    (void)stage;
    const char *separator = "";
    say(host, "{\"replace\":[");
    /* Quotes inside strings are escaped, so these keys match nowhere else. */
    for (const char *at = view.data; (at = strstr(at, POSITION));) {
        const char *position = at + sizeof POSITION - 1;
        const char *position_end = strstr(position, TEXT);
        at = position_end + sizeof TEXT - 1;
        const char *footer = find_footer(at);
        if (!footer) continue;
        say(host, separator);
        say(host, "[");
        send(host, position, position_end);
        say(host, ",\"");
        send(host, at, footer);
        say(host, "\"]");
        separator = ",";
    }
    say(host, "]}");
    return CTX_OK;
}

void ctx_plugin_free(void *stage) { (void)stage; }
