/* Any bytes as a cache entry, a client's binary or a device's facts. Checksums would stop the fuzzer at the door, so
 * the bytes are also tried as what lies behind them. */
#include "proto/facts.h"
#include "proto/seal.h"
#include "proto/signature.h"
#include "server/daemon/cache.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

static void use_artifact(struct slice encoded)
{
    struct signature signature;
    struct failure failure;
    uint32_t index;

    if (signature_read(&signature, encoded, &failure))
        return;
    signature_find(&signature, NULL, &index, &failure);
    for (const struct kernel *kernel = signature.kernels; kernel && kernel < signature.kernels + signature.kernel_count;
         kernel++) {
        struct grid grid = {3, {0}, {8, 8, 8}};
        kernel_complete_grid(kernel, &grid);
        kernel_check_grid(kernel, &grid, (struct slice){0}, &failure);
        for (uint32_t i = 0; i < kernel->parameter_count; i++)
            kernel_check_argument(kernel, i, &(struct argument){i % ARGUMENT_KIND_COUNT, 4, {"four", 4}}, &failure);
    }
    signature_free(&signature);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice bytes = {data, size}, inside;
    struct bytes sealed = {0};
    struct artifact artifact;

    /* The fuzzer learns checksums from their comparison. What it makes whole must be so for one key alone. */
    if (cache_open_file(bytes, &(struct digest){"one"}, &inside) &&
        cache_open_file(bytes, &(struct digest){"two"}, &inside))
        abort();
    seal_open(bytes, bytes, &artifact);
    facts_type_name(bytes);
    facts_number_at(bytes, CL_DEVICE_MAX_WORK_ITEM_SIZES, 2);
    use_artifact(bytes);
    if (codec_parse(bytes, artifact_shape(), &artifact)) {
        seal_add(&sealed, bytes, &artifact);
        if (!seal_open(slice_of(&sealed), bytes, &artifact))
            abort();
        sealed.data[size % sealed.size] ^= 1;
        if (seal_open(slice_of(&sealed), bytes, &artifact))
            abort();
    }
    bytes_free(&sealed);
    return 0;
}
