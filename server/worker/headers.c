/* Writes and removes a recipe's headers. Builder's thread, but for the check. */
#include "server/worker/headers.h"

#include "proto/recipe.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { OPEN_FOLDERS = 16 };

cl_int headers_check(struct slice headers, struct failure *failure)
{
    struct header header;

    for (size_t count = 1; codec_next(&headers, header_shape(), &header); count++) {
        if (count > BOUND_HEADERS)
            return fail(failure, STATUS_TOO_LARGE, "headers: there are more than %d", BOUND_HEADERS);
        if (!recipe_name_is_inside(header.name))
            return fail(failure, CL_INVALID_VALUE, "headers: \"%.200s\" must be a relative path without \"..\"",
                        header.name);
    }
    return CL_SUCCESS;
}

static bool write_header(const struct header *header)
{
    char path[BOUND_NAME + 1];

    snprintf(path, sizeof path, "%s", header->name);
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    bool written = fwrite(header->text.data, 1, header->text.size, file) == header->text.size;
    return fclose(file) == 0 && written;
}

cl_int headers_write(struct slice headers, struct failure *failure)
{
    struct header header;

    while (codec_next(&headers, header_shape(), &header))
        if (!write_header(&header))
            return fail(failure, errno == ENOSPC ? STATUS_UNAVAILABLE : CL_INVALID_VALUE,
                        "headers: cannot write \"%.200s\": %s", header.name, strerror(errno));
    return CL_SUCCESS;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind;
    if (place->level > 0)
        remove(path);
    return 0;
}

void headers_remove(void)
{
    nftw(".", remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
