/* Tells which form a data file has, and loads and saves it. Where a file could be read in two ways, it is refused. */
#include "client/cli/array.h"
#include "client/cli/replace.h"
#include "client/cli/report.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum form { FORM_UNKNOWN, FORM_NPY, FORM_TEXT, FORM_RAW };
enum { PIPE_STEP = 1 << 16 };

static bool is_named(const char *path, const char *pattern)
{
    return fnmatch(pattern, path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static enum form form_by_name(const char *path)
{
    if (is_named(path, "*.npy"))
        return FORM_NPY;
    if (is_named(path, "*.@(txt|csv|tsv|json)"))
        return FORM_TEXT;
    return is_named(path, "*.@(bin|raw)") ? FORM_RAW : FORM_UNKNOWN;
}

static ssize_t read_to_end(int file, struct array *bytes)
{
    ssize_t count;

    do {
        if (bytes->size + PIPE_STEP > bytes->capacity) {
            bytes->capacity = 2 * bytes->capacity + PIPE_STEP;
            bytes->memory = allocated(realloc(bytes->memory, bytes->capacity));
        }
        count = read(file, bytes->memory + bytes->size, bytes->capacity - bytes->size);
        bytes->size += count > 0 ? (size_t)count : 0;
    } while (count > 0);
    return count;
}

static struct array read_bytes(const char *path)
{
    int file = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct array bytes = {0};
    struct stat status;

    if (file < 0 || fstat(file, &status))
        die(OUTCOME_USAGE, "%s: %s", path, strerror(errno));
    bytes.is_mapped = S_ISREG(status.st_mode) && status.st_size && lseek(file, 0, SEEK_CUR) == 0;
    if (bytes.is_mapped) {
        bytes.size = bytes.capacity = (size_t)status.st_size;
        bytes.memory = mmap(NULL, bytes.size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    }
    if (bytes.is_mapped ? bytes.memory == MAP_FAILED : read_to_end(file, &bytes) < 0)
        die(OUTCOME_USAGE, "%s: %s", path, strerror(errno));
    if (!bytes.size)
        die(OUTCOME_USAGE, "%s: it is empty", path);
    close(file);
    bytes.data = bytes.memory;
    return bytes;
}

/* Returns what a file is, if it starts like a kind that holds numbers in a way that is not read here. */
static const char *foreign_kind(struct input input)
{
    static const struct {
        const char *start, *kind;
    } kinds[] = {
        {"PK\3\4", "a zip archive, such as .npz or .xlsx"},
        {"\x1f\x8b\x08", "compressed with gzip"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd"},
        {"\xfd"
         "7zXZ",
         "compressed with xz"},
        {"\xd0\xcf\x11\xe0", "an Excel workbook"},
        {"\x89HDF", "HDF5"},
        {"MATLAB ", "a MATLAB file"},
        {"PAR1", "Parquet"},
        {"\x89PNG", "a PNG image"},
        {"\xff\xd8\xff", "a JPEG image"},
        {"\x80\x04\x95", "a Python pickle"},
        {"\x80\x05\x95", "a Python pickle"},
        {"\xff\xfe", "UTF-16 text"},
        {"\xfe\xff", "UTF-16 text"},
    };

    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (input.size >= strlen(kinds[i].start) && memcmp(input.data, kinds[i].start, strlen(kinds[i].start)) == 0)
            return kinds[i].kind;
    return NULL;
}

static bool is_text(struct input input)
{
    for (size_t i = 0; i < input.size; i++)
        if (iscntrl((unsigned char)input.data[i]) && !isspace((unsigned char)input.data[i]))
            return false;
    return true;
}

static enum form find_form(const telecl_type *type, struct input input)
{
    enum form named = form_by_name(input.name);

    if (npy_is(input) || named == FORM_NPY)
        return FORM_NPY;
    if (named == FORM_RAW && type && type->scalar_size > 1 && numbers_are(input))
        die(OUTCOME_USAGE, "%s: it is named like raw bytes but reads like numbers; say @text:%s or @raw:%s", input.name,
            input.name, input.name);
    if (named == FORM_RAW)
        return FORM_RAW;
    if (foreign_kind(input))
        die(OUTCOME_USAGE, "%s: it looks like %s; save it as .npy or UTF-8 text, or say @raw:%s for its bytes",
            input.name, foreign_kind(input), input.name);
    if (is_text(input))
        return FORM_TEXT;
    if (named == FORM_TEXT)
        die(OUTCOME_USAGE,
            "%s: it holds control characters, as UTF-16 does; save it as UTF-8, or say @raw:%s for its bytes",
            input.name, input.name);
    return FORM_RAW;
}

void array_load(struct array *array, const char *operand)
{
    enum form form = is_named(operand, "text:*") ? FORM_TEXT : is_named(operand, "raw:*") ? FORM_RAW : FORM_UNKNOWN;
    const char *path = form ? strchr(operand, ':') + 1 : operand;
    /* The shell leaves a tilde alone after "x=@". */
    char *expanded = is_named(path, "~/*") && getenv("HOME") ? text_of("%s%s", getenv("HOME"), path + 1) : NULL;
    struct array bytes = read_bytes(expanded ? expanded : path);
    struct input input = {path, bytes.data, bytes.size};

    free(expanded);
    form = form ? form : find_form(array->type, input);
    if (form == FORM_NPY) {
        npy_read(array, input);
    } else if (form == FORM_TEXT) {
        numbers_read(array, input);
    } else if (array->type && input.size % array->type->size) {
        die(OUTCOME_USAGE, "%s: its %zu raw bytes are no whole number of %s", path, input.size, array->type->name);
    } else {
        array->data = bytes.data;
        array->size = bytes.size;
    }
    /* An array that needed no converting lies in the file's own bytes. */
    if (array->memory) {
        array_free(&bytes);
        return;
    }
    array->memory = bytes.memory;
    array->capacity = bytes.capacity;
    array->is_mapped = bytes.is_mapped;
}

void array_save(const struct array *array, const char *path)
{
    struct replacement file = replacement_open(path, DEFFILEMODE);
    enum form form = form_by_name(path);

    if (form == FORM_NPY)
        npy_write(array, file.stream);
    else if (form == FORM_TEXT)
        numbers_write(array,
                      is_named(path, "*.csv")    ? NOTATION_CSV
                      : is_named(path, "*.tsv")  ? NOTATION_TSV
                      : is_named(path, "*.json") ? NOTATION_JSON
                                                 : NOTATION_TXT,
                      file.stream);
    else
        fwrite(array->data, 1, array->size, file.stream);
    replacement_commit(&file);
}
