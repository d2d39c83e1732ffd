/* Finds and reads headers. Any thread. */
#include "client/includes/files.h"

#include "proto/containers.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static struct file *add_file(struct files *files, const char *place, const char *shown)
{
    struct file *file = files->count > BOUND_HEADERS ? NULL : calloc(1, sizeof *file);

    if (!file) {
        fail(files->failure, STATUS_TOO_LARGE, "headers: the source includes more than %d files", BOUND_HEADERS);
        return NULL;
    }
    file->number = files->count++;
    bytes_add_text(&file->place, place);
    bytes_add_text(&file->shown, shown);
    DL_APPEND(files->list, file);
    return file;
}

void files_open(struct files *files)
{
    struct file *source = add_file(files, files->request->path, files->request->path);

    if (source)
        source->text = slice_without_mark(files->request->source);
}

void files_free(struct files *files)
{
    struct file *file, *next;

    DL_FOREACH_SAFE (files->list, file, next) {
        bytes_free(&file->place);
        bytes_free(&file->shown);
        bytes_free(&file->storage);
        bytes_free(&file->directives);
        free(file);
    }
}

static struct file *find_given(struct files *files, const char *name)
{
    const struct includes_request *request = files->request;
    struct file *file;

    DL_FOREACH (files->list, file)
        if (file->is_given && strcmp(bytes_text(&file->place), name) == 0)
            return file;
    for (size_t i = 0; i < request->given_count; i++)
        if (strcmp(request->given[i].name, name) == 0 && (file = add_file(files, name, name))) {
            file->is_given = true;
            file->text = slice_without_mark(request->given[i].text);
            return file;
        }
    return NULL;
}

static void read_file(struct files *files, struct file *file, const char *path, size_t size)
{
    if (size > BOUND_SOURCE || (files->size += size) > BOUND_HEADER_BYTES) {
        fail(files->failure, STATUS_TOO_LARGE, "headers: %.300s is past the limit of %d bytes each and %d in all", path,
             BOUND_SOURCE, BOUND_HEADER_BYTES);
        return;
    }
    /* It may lie in a branch that is never compiled. */
    if (!bytes_add_file(&file->storage, path, BOUND_SOURCE))
        bytes_printf(&file->storage, "\n#error cannot be read: %s", strerror(errno));
    if (file->storage.failed)
        fail_for_memory(files->failure);
    file->text = slice_without_mark(slice_of(&file->storage));
}

/* One file has one entry however it is named, or #pragma once would not hold. */
static struct file *find_on_disk(struct files *files, const char *path, const char *name)
{
    struct stat status;
    struct file *file;

    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return NULL;
    DL_FOREACH (files->list, file)
        if (file->inode == status.st_ino && file->device == status.st_dev)
            return file;
    if (!(file = add_file(files, path, name)))
        return NULL;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    read_file(files, file, path, (size_t)status.st_size);
    return file;
}

static struct file *find_beside(struct files *files, struct file *includer, const char *name)
{
    const char *place = bytes_text(&includer->place), *slash = strrchr(place, '/');
    char path[PATH_MAX];

    if (!place[0] ||
        snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash - place) + 1 : 0, place, name) >= (int)sizeof path)
        return NULL;
    return includer->is_given ? find_given(files, path) : find_on_disk(files, path, name);
}

struct file *files_find(struct files *files, struct file *includer, const char *name, bool quoted)
{
    struct file *file = quoted && name[0] != '/' ? find_beside(files, includer, name) : NULL;
    const char *folders = files->folders.data;
    char path[PATH_MAX];

    if (!file)
        file = find_given(files, name);
    for (size_t at = 0; !file && name[0] != '/' && at < files->folders.size; at += strlen(folders + at) + 1)
        if (snprintf(path, sizeof path, "%s/%s", folders + at, name) < (int)sizeof path)
            file = find_on_disk(files, path, name);
    /* Drivers search the current folder too. */
    return file ? file : find_on_disk(files, name, name);
}
