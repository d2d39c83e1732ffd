/* Memory objects' lives and facts. Any thread. */
#include "client/icd/memory.h"

static void memory_destroy(struct object *object)
{
    cl_mem memory = (cl_mem)object;

    object_unregister(object);
    destructors_run(memory->destructors, object);
    mappings_free(memory);
    bytes_free(&memory->properties);
    remote_unreserve(&memory->context->session->remote, memory->reserved);
    cl_mem parent = memory->parent;
    context_leave(memory->context, object);
    object_drop(parent);
}

cl_int memory_check_new(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                        const void *host_pointer)
{
    struct failure ignored;

    if (!object_is(context, KIND_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (properties && properties[0])
        return CL_INVALID_PROPERTY;
    if (rules_check_flags(flags, &ignored))
        return CL_INVALID_VALUE;
    return !host_pointer == !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) ? CL_SUCCESS : CL_INVALID_HOST_PTR;
}

cl_mem memory_new(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags, size_t size,
                  cl_mem parent)
{
    cl_mem memory = object_new(KIND_MEMORY, sizeof *memory, memory_destroy);

    if (!memory)
        return NULL;
    memory->context = object_hold(context);
    memory->flags = flags;
    memory->size = size;
    memory->parent = parent ? object_hold(parent) : NULL;
    properties_copy(&memory->properties, properties);
    context_name(context, &memory->object, OBJECT_MEMORY);
    return object_result(memory, object_register(&memory->object) ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, NULL);
}

cl_mem_flags memory_remote_flags(cl_mem memory)
{
    return memory->flags & (memory->parent ? KERNEL_ACCESS_FLAGS : KERNEL_ACCESS_FLAGS | CL_MEM_ALLOC_HOST_PTR);
}

cl_int memory_create(cl_mem memory, struct submission create, bool is_sure)
{
    struct session *session = memory->context->session;

    memory->reserved = memory->parent ? 0 : memory->size;
    if (remote_reserve(&session->remote, memory->reserved) && is_sure)
        return session_submit(session, create);
    return session_call(session, create, NULL);
}

cl_int memory_check_use(const struct enqueue *enqueue, cl_mem memory, enum memory_kind kind)
{
    if (!object_is(enqueue->queue, KIND_QUEUE))
        return CL_INVALID_COMMAND_QUEUE;
    if (!object_is(memory, KIND_MEMORY) || (kind != ANY_MEMORY && (kind == AN_IMAGE) != (memory->shape.type != 0)))
        return CL_INVALID_MEM_OBJECT;
    if (memory->context != enqueue->queue->context)
        return CL_INVALID_CONTEXT;
    uint64_t alignment = enqueue->queue->device->base_alignment;
    return alignment && memory->offset % alignment ? CL_MISALIGNED_SUB_BUFFER_OFFSET : enqueue_check(enqueue);
}

struct buffer_state memory_state(cl_mem memory)
{
    return (struct buffer_state){memory->size, memory->flags, 0, memory->parent ? memory->parent->object.id : 0,
                                 memory->offset};
}

cl_int clRetainMemObject(cl_mem memory)
{
    return object_retain(memory, KIND_MEMORY, CL_INVALID_MEM_OBJECT);
}

cl_int clReleaseMemObject(cl_mem memory)
{
    return object_release(memory, KIND_MEMORY, CL_INVALID_MEM_OBJECT);
}

cl_int clSetMemObjectDestructorCallback(cl_mem memory, void(CL_CALLBACK *notify)(cl_mem, void *), void *user_data)
{
    if (!object_is(memory, KIND_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    return destructors_add(&memory->destructors, (struct destructor){.of_memory = notify, .data = user_data});
}

cl_int clGetMemObjectInfo(cl_mem memory, cl_mem_info name, size_t size, void *value, size_t *size_ret)
{
    struct query query = {size, value, size_ret};

    if (!object_is(memory, KIND_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    switch (name) {
    case CL_MEM_TYPE:
        return ANSWER(query, cl_mem_object_type, memory->shape.type ? memory->shape.type : CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS:
        return ANSWER(query, cl_mem_flags, memory->flags ? memory->flags : CL_MEM_READ_WRITE);
    case CL_MEM_SIZE:
        return ANSWER(query, size_t, memory->size);
    case CL_MEM_HOST_PTR:
        return ANSWER(query, void *, memory->host_pointer);
    case CL_MEM_MAP_COUNT:
        return ANSWER(query, cl_uint, mappings_count(memory));
    case CL_MEM_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, object_references(memory));
    case CL_MEM_CONTEXT:
        return ANSWER(query, cl_context, memory->context);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return ANSWER(query, cl_mem, memory->parent);
    case CL_MEM_OFFSET:
        return ANSWER(query, size_t, memory->offset);
    case CL_MEM_USES_SVM_POINTER:
        return ANSWER(query, cl_bool, CL_FALSE);
    case CL_MEM_PROPERTIES:
        return answer(query, memory->properties.data, memory->properties.size);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                                  cl_mem_migration_flags flags, cl_uint wait_count, const cl_event *wait_list,
                                  cl_event *event)
{
    struct enqueue enqueue = {queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, wait_count, wait_list, event};
    cl_int status = enqueue_check(&enqueue);
    struct bytes ids = {0};

    if (!status &&
        (!count || !objects || flags > (CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)))
        status = CL_INVALID_VALUE;
    for (cl_uint i = 0; !status && i < count; i++)
        if (!(status = memory_check_use(&enqueue, objects[i], ANY_MEMORY)))
            bytes_add(&ids, &objects[i]->object.id, sizeof(object_id));
    if (!status)
        status = ids.failed
                     ? CL_OUT_OF_HOST_MEMORY
                     : enqueue_submit(&enqueue, (struct submission){COMMAND_OF(memory_migrate, slice_of(&ids), flags)});
    bytes_free(&ids);
    return status;
}
