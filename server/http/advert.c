/* Connection strings, and the files that lead to the server. Main thread, but for advert_connection. */
#include "server/http/advert.h"

#include "proto/local.h"
#include "server/daemon/log.h"
#include "server/daemon/tokens.h"

#include <ctype.h>
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void advert_connection(const struct server *server, struct slice token, const char *authority, struct bytes *out)
{
    bytes_add_text(out, server->uses_tls ? "https://" : "http://");
    for (size_t i = 0; i < token.size; i++) {
        uint8_t byte = ((const uint8_t *)token.data)[i];
        bytes_printf(out, isalnum(byte) || byte == '-' ? "%c" : "%%%02X", byte);
    }
    bytes_printf(out, "%s%s%s%s", token.size ? "@" : "", authority, server->tls.pin[0] ? "#pin=" : "", server->tls.pin);
}

/* With no target, it only removes the link. */
static void set_link(const struct server *server, const char *what, const char *target)
{
    struct bytes link = {0};

    if (local_link(&link, server->port, what)) {
        const char *path = bytes_text(&link);
        unlink(path);
        if (target && (!files_make_folder(dirname(path_format("%s", path).text), S_IRWXU) || symlink(target, path)))
            log_event("not_advertised", "path", path, "detail", strerror(errno), NULL);
    }
    bytes_free(&link);
}

void advert_post(const struct server *server)
{
    const char *state = server->daemon->state.text, *token_file = tokens_admin_file(server->daemon->tokens);
    struct path connection_file = path_format("%s/connection", state), pin_file = path_format("%s/pin", state);
    struct bytes token = {0}, connection = {0};

    if (token_file)
        bytes_add_file(&token, token_file, BOUND_NAME);
    advert_connection(server, slice_trim(slice_of(&token)), server->authority, &connection);
    bytes_add_text(&connection, "\n");
    if (files_replace(connection_file.text, slice_of(&connection), false))
        log_event("connection_string", "file", connection_file.text, NULL);
    set_link(server, "token", token_file);
    bool has_pin = server->tls.pin[0] && files_replace(pin_file.text, slice_of_text(server->tls.pin), false);
    set_link(server, "pin", has_pin ? pin_file.text : NULL);
    bytes_free(&token);
    bytes_free(&connection);
}

void advert_remove(const struct server *server)
{
    set_link(server, "token", NULL);
    set_link(server, "pin", NULL);
}
