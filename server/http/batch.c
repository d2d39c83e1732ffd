/* Batches. The steps are gone through twice: first the buffers and programs are made and the worker checks the other
 * steps without running them, and only then do those run. So a mistake in any step leaves the session as it was.
 * The connection's thread. */
#include "server/http/document.h"
#include "server/http/exchange.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_STEPS = 10000, MOST_READ = 256 * MIB };

struct step {
    const struct route *route;
    json_t *fields, *name;
};

static const struct route *find_route(struct request *request, const json_t *op)
{
    const char *separator = "";

    for (const struct route *route = routes; route->method; route++)
        if (route->step && json_is_string(op) && strcmp(route->step, json_string_value(op)) == 0)
            return route;
    request_fail(request, STATUS_BAD_REQUEST, "op: %s is not one of", op ? document_excerpt(op).text : "nothing");
    for (const struct route *route = routes; route->method; route++)
        if (route->step) {
            request_fail(request, STATUS_BAD_REQUEST, "%s%s \"%s\"", request->failure.detail, separator, route->step);
            separator = ",";
        }
    return NULL;
}

static bool makes_object(const struct step *step)
{
    return step->route->success == MHD_HTTP_CREATED;
}

static cl_int read_step(struct request *request, json_t *fields, struct step *step)
{
    *step = (struct step){find_route(request, json_object_get(fields, "op")), fields,
                          json_incref(json_object_get(fields, "as"))};
    json_object_del(fields, "op");
    json_object_del(fields, "as");
    if (!step->route || fields_check(fields, step->route->rules, "", &request->failure) || !step->name)
        return request->failure.status;
    if (!json_is_string(step->name) || json_object_get(request->names, json_string_value(step->name)))
        return request_fail(request, STATUS_BAD_REQUEST, "as: %s is not a new name", document_excerpt(step->name).text);
    if (!makes_object(step) && fields_flag(fields, "wait", true))
        return request_fail(request, STATUS_BAD_REQUEST,
                            "as: only a buffer, a program or a step that does not wait has a name");
    return CL_SUCCESS;
}

static cl_int take_step(struct request *request, const struct step *step, json_t *results, size_t index)
{
    if (!step->route->handler(request, step->fields) && step->name) {
        json_t *id = json_object_get(request->answer, makes_object(step) ? "id" : "event");

        json_object_set(request->names, json_string_value(step->name), id ? id : json_null());
    }
    exchange_end(request);
    json_array_set_new(results, index, request->answer ? request->answer : json_object());
    request->answer = NULL;
    return request->failure.status;
}

static size_t size_read(const json_t *result)
{
    json_t *outputs = json_object_get(result, "outputs"), *output;
    size_t size = json_string_length(json_object_get(result, "data"));
    const char *name;

    json_object_foreach (outputs, name, output)
        size += json_string_length(output);
    return size;
}

/* Returns the index of the step that failed, or the count. */
static size_t take_steps(struct request *request, json_t *list, struct step *steps, json_t *results)
{
    size_t count = json_array_size(list), read = 0, i;

    request->rehearsal = true;
    for (i = 0; i < count; i++)
        if (json_array_append_new(results, json_null()) || read_step(request, json_array_get(list, i), &steps[i]) ||
            take_step(request, &steps[i], results, i))
            return i;
    request->rehearsal = false;
    json_object_clear(request->deleted);
    for (i = 0; i < count; i++) {
        if (!makes_object(&steps[i]) && take_step(request, &steps[i], results, i))
            break;
        if ((read += size_read(json_array_get(results, i))) > MOST_READ) {
            request_fail(request, STATUS_TOO_LARGE, "a batch returns at most %d bytes of data", MOST_READ);
            break;
        }
    }
    return i;
}

cl_int api_batch(struct request *request, json_t *fields)
{
    json_t *list = json_object_get(fields, "steps");
    size_t count = json_array_size(list);

    if (count > MOST_STEPS)
        return request_fail(request, STATUS_TOO_LARGE, "steps: %zu exceed the limit of %d", count, MOST_STEPS);
    struct step *steps = calloc(count + 1, sizeof *steps);
    if (!steps)
        return fail_for_memory(&request->failure);
    json_t *results = json_array();
    request->names = json_object();
    request->deleted = json_object();

    size_t taken = take_steps(request, list, steps, results);
    request->http_status = MHD_HTTP_OK;
    request_answer(request, json_pack("{so}", "results", results));
    if (taken < count) {
        request_fail(request, request->failure.status ? request->failure.status : CL_OUT_OF_HOST_MEMORY,
                     "steps[%zu]: %s", taken, request->failure.detail);
        request_add_problem(request, "step", json_integer((json_int_t)taken));
    }
    for (size_t i = 0; i < count; i++)
        json_decref(steps[i].name);
    free(steps);
    return request->failure.status;
}
