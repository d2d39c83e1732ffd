/* An array's memory. */
#include "client/cli/array.h"

#include "client/cli/report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Faulting small pages in would take longer than the transfer that fills them. */
void array_allocate(struct array *array)
{
    void *memory = mmap(NULL, array->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    array->data = array->memory = allocated(memory == MAP_FAILED ? NULL : memory);
    array->capacity = array->size;
    array->is_mapped = true;
    madvise(memory, array->size, MADV_HUGEPAGE);
}

void array_free(struct array *array)
{
    if (array->is_mapped)
        munmap(array->memory, array->capacity);
    else
        free(array->memory);
    *array = (struct array){0};
}

void *array_add_scalar(struct array *array)
{
    const telecl_type *type = array->type;

    if (array->size + type->size > array->capacity) {
        array->capacity = 2 * array->capacity + type->size;
        array->data = array->memory = allocated(realloc(array->memory, array->capacity));
    }
    char *place = array->memory + array->size;
    array->size += type->scalar_size;
    if (type->width == 3 && array->size % type->size == 3 * type->scalar_size) {
        memset(array->memory + array->size, 0, type->scalar_size);
        array->size += type->scalar_size;
    }
    return place;
}

size_t array_scalar_count(const struct array *array)
{
    const telecl_type *type = array->type;

    return array->size / type->size * type->width + array->size % type->size / type->scalar_size;
}

const void *array_scalar(const struct array *array, size_t index)
{
    const telecl_type *type = array->type;

    return array->data + index / type->width * type->size + index % type->width * type->scalar_size;
}
