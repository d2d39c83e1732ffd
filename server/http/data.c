/* The routes that read and write a buffer's contents, as JSON or as raw bytes. The connection's thread. */
#include "server/http/data.h"

#include "proto/rules.h"
#include "server/http/buffers.h"
#include "server/http/document.h"
#include "server/http/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE = 1 * MIB };

/* Reads or writes part of a place, and waits. In a rehearsal, no memory is needed. */
static cl_int transfer(struct request *request, const json_t *fields, enum direction direction, object_id buffer,
                       uint64_t offset, struct region memory)
{
    struct memory_read read = {buffer, box_of_range(offset, memory.row_size)};
    struct memory_write write = {buffer, read.box};
    struct submission submission = {.opcode = OP_memory_read, .fields = &read};
    struct bytes after = {0};

    if (request->rehearsal)
        memory = (struct region){0};
    if (direction == HOST_WRITES)
        submission = (struct submission){OP_memory_write, &write, .payload = memory};
    if (!exchange_order(request, fields, &submission, &after)) {
        exchange_submit(request, submission, direction == HOST_READS ? memory : (struct region){0});
        exchange_await(request, NEVER);
    }
    exchange_end(request);
    bytes_free(&after);
    return request->failure.status;
}

static cl_int rehearse(struct request *request, const json_t *fields, enum direction direction,
                       const struct place *place)
{
    request->rehearsal = true;
    transfer(request, fields, direction, place->id, place->offset, region_of_run(NULL, place->size));
    request->rehearsal = false;
    return request->failure.status;
}

struct raw_upload {
    struct place place;
    bool size_is_known;
    /* A long body of unknown size goes here first, so that the buffer is unchanged if it turns out not to fit. */
    object_id spool;
    uint64_t written;
    struct bytes piece;
};

void raw_upload_free(struct raw_upload *upload)
{
    if (upload)
        bytes_free(&upload->piece);
    free(upload);
}

static cl_int check_stated_size(struct request *request, const json_t *fields, uint64_t size)
{
    if (fields_count(fields, "size", size) != size)
        return request_fail(request, CL_INVALID_VALUE, "size: %" PRIu64 " contradicts the %" PRIu64 " bytes given",
                            fields_count(fields, "size", size), size);
    return CL_SUCCESS;
}

cl_int raw_upload_begin(struct request *request, const json_t *fields)
{
    const char *length = request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    struct raw_upload *upload = request->upload = calloc(1, sizeof *upload);

    if (!upload)
        return fail_for_memory(&request->failure);
    if (fields_has(fields, "data"))
        return request_fail(request, STATUS_BAD_REQUEST, "data: the body is raw bytes unless its Content-Type is JSON");
    if (buffers_find_place(request, fields, &upload->place))
        return request->failure.status;
    upload->size_is_known = length[0];
    if (upload->size_is_known)
        upload->place.size = strtoull(length, NULL, 10);
    if (check_stated_size(request, fields, upload->place.size))
        return request->failure.status;
    return rehearse(request, fields, HOST_WRITES, &upload->place);
}

static cl_int write_piece(struct request *request, struct raw_upload *upload)
{
    object_id target = upload->spool ? upload->spool : upload->place.id;
    uint64_t offset = (upload->spool ? 0 : upload->place.offset) + upload->written;
    struct region piece = region_of_run(upload->piece.data, upload->piece.size);

    upload->written += upload->piece.size;
    upload->piece.size = 0;
    return transfer(request, request->fields, HOST_WRITES, target, offset, piece);
}

static cl_int open_spool(struct request *request, struct raw_upload *upload)
{
    upload->spool = exchange_new_id(request, OBJECT_MEMORY, false);
    if (exchange_call(request, (struct submission){COMMAND_OF(buffer_create, upload->spool, ID_SESSION_CONTEXT, 0,
                                                              upload->place.size)}))
        return CL_SUCCESS;
    return request_fail(request, request->failure.status, "%s; a body with a Content-Length needs no such room",
                        request->failure.detail);
}

cl_int raw_upload_add(struct request *request, struct slice bytes)
{
    struct raw_upload *upload = request->upload;

    if (upload->written + upload->piece.size + bytes.size > upload->place.size)
        return request_fail(request, CL_INVALID_VALUE,
                            "body: it is longer than the %" PRIu64 " bytes at offset %" PRIu64, upload->place.size,
                            upload->place.offset);
    if (upload->piece.size + bytes.size > PIECE &&
        ((!upload->size_is_known && !upload->spool && open_spool(request, upload)) || write_piece(request, upload)))
        return request->failure.status;
    bytes_add_slice(&upload->piece, bytes);
    return upload->piece.failed ? fail_for_memory(&request->failure) : CL_SUCCESS;
}

/* `curl -d '[1, 2]'` names a form as its type. Writing those letters into a buffer of numbers is never meant. */
static bool is_unlabelled_json(const struct request *request, const struct raw_upload *upload)
{
    struct failure ignored;

    if (upload->written || element_size(upload->place.element) == 1 ||
        !strstr(request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE), "form-urlencoded"))
        return false;
    json_t *document = document_read(slice_of(&upload->piece), &ignored);
    bool is_json = json_is_array(document) || json_is_object(document);
    json_decref(document);
    return is_json;
}

static cl_int end_raw_upload(struct request *request, struct raw_upload *upload)
{
    if (is_unlabelled_json(request, upload))
        return request_fail(
            request, STATUS_BAD_REQUEST,
            "Content-Type: the body looks like JSON; say application/json, or application/octet-stream for raw bytes");
    if (check_stated_size(request, request->fields, upload->written + upload->piece.size) ||
        write_piece(request, upload) || !upload->spool)
        return request->failure.status;

    struct range range = {0, upload->place.offset, upload->written};
    struct bytes ranges = {0};
    codec_encode(&ranges, range_shape(), &range);
    bytes_add(&request->temporaries, &upload->spool, sizeof upload->spool);
    exchange_enqueue(request, request->fields,
                     (struct submission){COMMAND_OF(buffer_copy, upload->spool, upload->place.id, slice_of(&ranges))});
    bytes_free(&ranges);
    json_decref(request->answer);
    request->answer = NULL;
    return request->failure.status;
}

/* JSON means whole elements, and an offset that splits one was probably meant to count elements. */
static cl_int check_aligned(struct request *request, const struct place *place)
{
    size_t size = scalar_size(element_scalar(place->element));

    if (place->offset % size)
        return request_fail(request, CL_INVALID_VALUE,
                            "offset: it counts bytes, and %" PRIu64 " is no multiple of the %zu in a %s", place->offset,
                            size, scalar_name(element_scalar(place->element)));
    return CL_SUCCESS;
}

cl_int api_buffer_write(struct request *request, json_t *fields)
{
    const json_t *values = json_object_get(fields, "data");
    struct bytes data = {0};
    struct place place;

    if (request->upload)
        return end_raw_upload(request, request->upload);
    if (!values)
        return request_fail(request, STATUS_BAD_REQUEST, "data: this field is required");
    if (buffers_find_place(request, fields, &place))
        return request->failure.status;
    if (json_is_string(values))
        place.element = 0;
    if (!check_aligned(request, &place) && !values_read(values, place.element, "data", &data, &request->failure) &&
        !check_stated_size(request, fields, data.size))
        transfer(request, fields, HOST_WRITES, place.id, place.offset, region_of_run(data.data, data.size));
    bytes_free(&data);
    return request->failure.status;
}

struct raw_download {
    struct request *request;
    struct place place;
};

static ssize_t read_piece(void *context, uint64_t position, char *into, size_t most)
{
    const struct raw_download *download = context;
    uint64_t left = download->place.size - position;
    size_t size = left < most ? left : most;

    if (transfer(download->request, download->request->fields, HOST_READS, download->place.id,
                 download->place.offset + position, region_of_run(into, size)))
        return MHD_CONTENT_READER_END_WITH_ERROR;
    return (ssize_t)size;
}

static cl_int stream_raw(struct request *request, const json_t *fields, const struct place *place)
{
    char first;

    /* Once the headers are out, a failure can only cut the body short. So wait for the queue, and try, before. */
    if (rehearse(request, fields, HOST_READS, place) ||
        transfer(request, fields, HOST_READS, place->id, place->offset, region_of_run(&first, 1)))
        return request->failure.status;
    struct raw_download *download = malloc(sizeof *download);
    if (download) {
        *download = (struct raw_download){request, *place};
        request->response = MHD_create_response_from_callback(place->size, PIECE, read_piece, download, free);
    }
    if (!request->response) {
        free(download);
        return fail_for_memory(&request->failure);
    }
    MHD_add_response_header(request->response, MHD_HTTP_HEADER_CONTENT_TYPE, "application/octet-stream");
    return CL_SUCCESS;
}

static bool wants_json(const struct request *request, const json_t *fields)
{
    return request->names || fields_has(fields, "encoding") ||
           strcasestr(request_header(request, MHD_HTTP_HEADER_ACCEPT), "json");
}

cl_int api_buffer_read(struct request *request, json_t *fields)
{
    bool as_json = wants_json(request, fields);
    struct bytes data = {0};
    struct place place;

    if (buffers_find_place(request, fields, &place) ||
        (as_json &&
         (buffers_check_json_read(request, fields, place.size, &place.element) || check_aligned(request, &place))))
        return request->failure.status;
    if (!as_json && place.size > PIECE)
        return stream_raw(request, fields, &place);
    if (!request->rehearsal && request_charge(request, place.size))
        return request->failure.status;
    if (!request->rehearsal && !bytes_reserve(&data, place.size))
        return fail_for_memory(&request->failure);

    struct slice contents = {data.data, place.size};
    if (!transfer(request, fields, HOST_READS, place.id, place.offset, region_of_run(contents.data, contents.size)) &&
        !request->rehearsal) {
        if (as_json)
            request_answer(request, json_pack("{ss? so}", "type", place.element ? element_name(place.element) : NULL,
                                              "data", values_json(contents, place.element)));
        else
            request_answer_bytes(request, contents, "application/octet-stream");
    }
    bytes_free(&data);
    return request->failure.status;
}
