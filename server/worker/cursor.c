/* Cuts a box into pieces: whole slices where they fit, else whole rows, else parts of a row. Any thread. */
#include "proto/image.h"
#include "server/worker/transfer.h"

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

struct cursor cursor_new(const struct memory *memory, const struct box *box)
{
    uint64_t unit = memory->shape.type ? image_pixel_size(memory->shape.order, memory->shape.data_type) : 1;

    return (struct cursor){.box = *box, .unit = unit, .size = unit * box->extent[0] * box->extent[1] * box->extent[2]};
}

struct box cursor_peek(const struct cursor *cursor, uint64_t most, size_t *size)
{
    const uint64_t *extent = cursor->box.extent;
    uint64_t row_size = extent[0] * cursor->unit, slice_size = row_size * extent[1];
    uint64_t x = cursor->done % row_size / cursor->unit, y = cursor->done % slice_size / row_size;
    uint64_t z = cursor->done / slice_size;
    struct box piece = cursor->box;

    piece.origin[0] += x;
    piece.origin[1] += y;
    piece.origin[2] += z;
    if (x || row_size > most) {
        piece.extent[0] = least(extent[0] - x, most / cursor->unit);
        piece.extent[1] = piece.extent[2] = 1;
    } else if (y || slice_size > most) {
        piece.extent[1] = least(extent[1] - y, most / row_size);
        piece.extent[2] = 1;
    } else {
        piece.extent[2] = least(extent[2] - z, most / slice_size);
    }
    *size = cursor->unit * piece.extent[0] * piece.extent[1] * piece.extent[2];
    return piece;
}
