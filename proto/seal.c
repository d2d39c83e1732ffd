/* Seals and opens program binaries. Any thread. */
#include "proto/seal.h"

#include "proto/facts.h"

#include <string.h>

struct seal {
    char magic[8];
    uint64_t device, checksum;
};

static struct seal seal_of(struct slice device_facts, struct slice contents)
{
    struct bytes identity = {0};

    facts_identify(device_facts, &identity);
    struct seal seal = {"telecl1", slice_checksum(slice_of(&identity)), slice_checksum(contents)};
    bytes_free(&identity);
    return seal;
}

void seal_add(struct bytes *out, struct slice device_facts, const struct artifact *artifact)
{
    struct artifact stable = *artifact;
    struct seal seal = {0};
    size_t start = out->size;

    stable.cached = false;
    bytes_add(out, &seal, sizeof seal);
    codec_encode(out, artifact_shape(), &stable);
    if (out->failed)
        return;
    seal = seal_of(device_facts, (struct slice){out->data + start + sizeof seal, out->size - start - sizeof seal});
    memcpy(out->data + start, &seal, sizeof seal);
}

bool seal_open(struct slice sealed, struct slice device_facts, struct artifact *artifact)
{
    if (sealed.size < sizeof(struct seal))
        return false;
    struct slice contents = {(const uint8_t *)sealed.data + sizeof(struct seal), sealed.size - sizeof(struct seal)};
    struct seal expected = seal_of(device_facts, contents);
    return memcmp(sealed.data, &expected, sizeof expected) == 0 && codec_parse(contents, artifact_shape(), artifact);
}
