/* Memory for mappings. Any thread. */
#include "client/remote/pages.h"

#include "proto/bounds.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* From this size on, faulting in small pages would take longer than the transfer that fills them. */
enum { HUGE_PAGE = 2 * MIB, ALIGNMENT = 128 };

void *pages_new(size_t size)
{
    void *pages;

    if (size < HUGE_PAGE)
        return posix_memalign(&pages, ALIGNMENT, size) ? NULL : memset(pages, 0, size);
    pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

void pages_free(void *pages, size_t size)
{
    if (size < HUGE_PAGE)
        free(pages);
    else if (pages)
        munmap(pages, size);
}
