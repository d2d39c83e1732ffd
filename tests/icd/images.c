/* Images and samplers, call by call. */
#include "tests/icd/fixture.h"

#include "proto/containers.h"

enum { HOST_SIZE = 4 << 20, PIXEL = 4 };

static const cl_image_format BYTES = {CL_RGBA, CL_UNSIGNED_INT8};

static const struct kind {
    cl_image_desc description;
    size_t whole[3], origin[3], part[3];
} KINDS[] = {
    {{CL_MEM_OBJECT_IMAGE1D, 300}, {300, 1, 1}, {7, 0, 0}, {100, 1, 1}},
    {{CL_MEM_OBJECT_IMAGE1D_ARRAY, 300, .image_array_size = 5}, {300, 5, 1}, {7, 1, 0}, {100, 3, 1}},
    {{CL_MEM_OBJECT_IMAGE2D, 37, 21}, {37, 21, 1}, {3, 2, 0}, {20, 11, 1}},
    {{CL_MEM_OBJECT_IMAGE2D, 900, 700}, {900, 700, 1}, {30, 20, 0}, {800, 600, 1}},
    {{CL_MEM_OBJECT_IMAGE2D_ARRAY, 37, 21, .image_array_size = 4}, {37, 21, 4}, {3, 2, 1}, {20, 11, 2}},
    {{CL_MEM_OBJECT_IMAGE3D, 130, 110, 40}, {130, 110, 40}, {3, 2, 1}, {120, 100, 30}},
};

static cl_mem image_of(const cl_image_desc *description, cl_mem_flags flags, uint64_t seed)
{
    return KEPT(mem, clCreateImage(side.context, flags, &BYTES, description, noise(HOST_SIZE, seed), &error));
}

static void same_pixels(cl_mem image, const size_t whole[3])
{
    void *host = noise(HOST_SIZE, 0);

    OK(clEnqueueReadImage(side.queue, image, CL_TRUE, SIZES(0), whole, 0, 0, host, NO_EVENTS));
    SAME_BYTES(host, whole[0] * whole[1] * whole[2] * PIXEL);
}

static void the_formats_are_the_drivers(void)
{
    cl_image_format formats[512];
    cl_uint count = 0;

    for (cl_mem_object_type type = CL_MEM_OBJECT_IMAGE2D; type <= CL_MEM_OBJECT_IMAGE1D_BUFFER; type++) {
        OK(clGetSupportedImageFormats(side.context, CL_MEM_READ_ONLY, type, COUNT_OF(formats), formats, &count));
        SAME_BYTES(formats, count * sizeof *formats);
    }
    OK(clGetSupportedImageFormats(side.context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, COUNT_OF(formats), formats,
                                  &count));
    for (cl_uint i = 0; i < count; i++) {
        cl_mem image =
            KEPT(mem, clCreateImage2D(side.context, CL_MEM_COPY_HOST_PTR, &formats[i], 8, 4, 0, noise(512, i), &error));
        void *host = noise(512, 0);
        SAME_INFO(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
        OK(clEnqueueReadImage(side.queue, image, CL_TRUE, SIZES(1, 1, 0), SIZES(6, 2, 1), 0, 0, host, NO_EVENTS));
        SAME_BYTES(host, 512);
    }
    GIVES(CL_INVALID_VALUE, clGetSupportedImageFormats(side.context, 0, CL_MEM_OBJECT_IMAGE2D, 0, formats, NULL));
}

static void each_kind_tells_of_itself(void)
{
    for (const struct kind *kind = KINDS; kind < KINDS + COUNT_OF(KINDS); kind++) {
        const cl_image_desc *given = &kind->description;
        cl_mem image = image_of(given, CL_MEM_COPY_HOST_PTR, 1);
        SAME_INFO(clGetMemObjectInfo, image, CL_MEM_TYPE);
        SAME_INFO(clGetImageInfo, image, CL_IMAGE_FORMAT);
        GIVES(given->image_width, INFO(size_t, clGetImageInfo, image, CL_IMAGE_WIDTH));
        GIVES(given->image_height, INFO(size_t, clGetImageInfo, image, CL_IMAGE_HEIGHT));
        GIVES(given->image_depth, INFO(size_t, clGetImageInfo, image, CL_IMAGE_DEPTH));
        GIVES(given->image_array_size, INFO(size_t, clGetImageInfo, image, CL_IMAGE_ARRAY_SIZE));
        GIVES(given->image_width * PIXEL, INFO(size_t, clGetImageInfo, image, CL_IMAGE_ROW_PITCH));
        GIVES(0, INFO(cl_uint, clGetImageInfo, image, CL_IMAGE_NUM_MIP_LEVELS));
        GIVES(CL_INVALID_VALUE, clGetImageInfo(image, CL_MEM_SIZE, 0, NULL, &info_size));
    }
}

static void each_kind_is_written_filled_and_copied(void)
{
    for (const struct kind *kind = KINDS; kind < KINDS + COUNT_OF(KINDS); kind++) {
        cl_mem image = image_of(&kind->description, CL_MEM_COPY_HOST_PTR, 1),
               other = image_of(&kind->description, CL_MEM_USE_HOST_PTR, 2);
        cl_mem buffer = buffer_of(HOST_SIZE, noise(HOST_SIZE, 3));
        size_t row_pitch = kind->description.image_height ? (kind->part[0] + 3) * PIXEL : 0;
        void *host = noise(HOST_SIZE, 4);

        OK(clEnqueueWriteImage(side.queue, image, CL_FALSE, kind->origin, kind->part, row_pitch, 0, host, NO_EVENTS));
        OK(clEnqueueCopyImage(side.queue, image, other, SIZES(0), kind->origin, kind->part, NO_EVENTS));
        SAME(clEnqueueCopyImageToBuffer(side.queue, other, buffer, SIZES(1), kind->part, 64, NO_EVENTS));
        OK(clEnqueueFillImage(side.queue, other, &(cl_uint4){{1, 2, 3, 4}}, SIZES(0), kind->part, NO_EVENTS));
        SAME(clEnqueueCopyBufferToImage(side.queue, buffer, image, 32, SIZES(2), kind->part, NO_EVENTS));
        OK(clEnqueueReadImage(side.queue, image, CL_TRUE, kind->origin, kind->part, row_pitch, 0, host, NO_EVENTS));
        SAME_BYTES(host, HOST_SIZE);
        same_pixels(image, kind->whole);
        same_pixels(other, kind->whole);
        SAME_CONTENTS(buffer);
    }
}

static void each_kind_is_mapped(void)
{
    for (size_t i = 0; i < 2 * COUNT_OF(KINDS); i++) {
        const struct kind *kind = &KINDS[i / 2];
        cl_mem image = image_of(&kind->description, i % 2 ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR, i);
        size_t row_pitch = 0, slice_pitch = 0;
        uint8_t *mapped = clEnqueueMapImage(side.queue, image, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, kind->origin,
                                            kind->part, &row_pitch, &slice_pitch, NO_EVENTS, &error);

        assert_non_null(mapped);
        if (kind->description.image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
            row_pitch = slice_pitch;
        uint8_t *last_row = mapped + (kind->part[1] - 1) * row_pitch + (kind->part[2] - 1) * slice_pitch;
        SAME_BYTES(last_row, kind->part[0] * PIXEL);
        memset(last_row, 9, kind->part[0] * PIXEL);
        OK(clEnqueueUnmapMemObject(side.queue, image, mapped, NO_EVENTS));
        same_pixels(image, kind->whole);
    }
}

static void an_image_of_a_buffer_shares_its_bytes(void)
{
    cl_mem buffer = buffer_of(4096, noise(4096, 1));
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE1D_BUFFER, 1024, .buffer = buffer};
    cl_mem image = KEPT(mem, clCreateImage(side.context, 0, &BYTES, &description, NULL, &error));

    HOLDS(INFO(cl_mem, clGetImageInfo, image, CL_IMAGE_BUFFER) == buffer);
    OK(clEnqueueWriteImage(side.queue, image, CL_TRUE, SIZES(8), SIZES(16, 1, 1), 0, 0, noise(64, 2), NO_EVENTS));
    SAME_CONTENTS(buffer);
    same_pixels(image, SIZES(1024, 1, 1));
}

static void mistakes_get_the_specified_errors(void)
{
    const cl_image_desc *flat = &KINDS[2].description;
    cl_mem image = image_of(flat, CL_MEM_COPY_HOST_PTR, 1), buffer = buffer_of(16, NULL);
    cl_mem floats =
        KEPT(mem, clCreateImage(side.context, 0, &(cl_image_format){CL_RGBA, CL_FLOAT}, flat, NULL, &error));
    void *host = noise(HOST_SIZE, 2);

    FAILS(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage(side.context, 0, NULL, flat, NULL, &error));
    FAILS(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage(side.context, 0, &BYTES, NULL, NULL, &error));

    FAILS(CL_INVALID_HOST_PTR, clCreateImage(side.context, CL_MEM_USE_HOST_PTR, &BYTES, flat, NULL, &error));
    GIVES(CL_INVALID_VALUE,
          clEnqueueReadImage(side.queue, image, CL_TRUE, SIZES(30), SIZES(8, 1, 1), 0, 0, host, NO_EVENTS));
    GIVES(CL_INVALID_VALUE,
          clEnqueueWriteImage(side.queue, image, CL_TRUE, SIZES(0), SIZES(8, 1, 2), 0, 0, host, NO_EVENTS));
    GIVES(CL_INVALID_MEM_OBJECT,
          clEnqueueReadImage(side.queue, buffer, CL_TRUE, SIZES(0), SIZES(1, 1, 1), 0, 0, host, NO_EVENTS));
    GIVES(CL_INVALID_VALUE, clEnqueueFillImage(side.queue, image, NULL, SIZES(0), SIZES(1, 1, 1), NO_EVENTS));
    GIVES(CL_IMAGE_FORMAT_MISMATCH,
          clEnqueueCopyImage(side.queue, image, floats, SIZES(0), SIZES(0), SIZES(1, 1, 1), NO_EVENTS));
    GIVES(CL_MEM_COPY_OVERLAP,
          clEnqueueCopyImage(side.queue, image, image, SIZES(0), SIZES(1, 1), SIZES(4, 4, 1), NO_EVENTS));
    GIVES(CL_INVALID_VALUE,
          clEnqueueCopyImageToBuffer(side.queue, image, buffer, SIZES(0), SIZES(4, 4, 1), 0, NO_EVENTS));
    /* PoCL departs from the specification in these. */
    if (!side.is_remote)
        return;
    FAILS(CL_INVALID_IMAGE_SIZE, clCreateImage2D(side.context, 0, &BYTES, 1 << 30, 1, 0, NULL, &error));
    GIVES(CL_INVALID_MEM_OBJECT, clGetImageInfo(buffer, CL_IMAGE_WIDTH, 0, NULL, &info_size));
}

static void kernels_sample_and_write_images(void)
{
    cl_kernel kernel = kernel_of("kernel void shift(read_only image2d_t in, sampler_t how, write_only image2d_t out) {"
                                 " int2 at = (int2)(get_global_id(0), get_global_id(1));"
                                 " write_imageui(out, at, read_imageui(in, how, at - 5)); }",
                                 "shift");
    cl_mem in = image_of(&KINDS[2].description, CL_MEM_COPY_HOST_PTR | CL_MEM_READ_ONLY, 1);
    cl_mem out = image_of(&KINDS[2].description, CL_MEM_COPY_HOST_PTR | CL_MEM_WRITE_ONLY, 2);
    const cl_sampler_properties listed[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_FALSE, CL_SAMPLER_ADDRESSING_MODE,
                                            CL_ADDRESS_CLAMP_TO_EDGE, 0};
    cl_sampler samplers[] = {
        KEPT(sampler, clCreateSampler(side.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, &error)),
        KEPT(sampler, clCreateSamplerWithProperties(side.context, listed, &error))};

    SET_MEMORY(kernel, 0, in);
    SET_MEMORY(kernel, 2, out);
    for (size_t i = 0; i < COUNT_OF(samplers); i++) {
        for (cl_sampler_info name = CL_SAMPLER_NORMALIZED_COORDS; name <= CL_SAMPLER_FILTER_MODE; name++)
            SAME_INFO(clGetSamplerInfo, samplers[i], name);
        SAME_INFO(clGetSamplerInfo, samplers[i], CL_SAMPLER_PROPERTIES);
        SET_VALUE(kernel, 1, cl_sampler, samplers[i]);
        OK(clEnqueueNDRangeKernel(side.queue, kernel, 2, NULL, KINDS[2].whole, NULL, NO_EVENTS));
        same_pixels(out, KINDS[2].whole);
    }
    FAILS(CL_INVALID_VALUE,
          clCreateSamplerWithProperties(side.context, (cl_sampler_properties[]){0x7777, 1, 0}, &error));
    if (!side.is_remote)
        return;
    FAILS(CL_INVALID_VALUE, clCreateSampler(side.context, CL_FALSE, 7, CL_FILTER_NEAREST, &error));
    GIVES(CL_INVALID_SAMPLER, clSetKernelArg(kernel, 1, sizeof(cl_mem), &in));
    GIVES(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
    GIVES(CL_INVALID_MEM_OBJECT, clSetKernelArg(kernel, 0, sizeof(cl_mem), &(cl_mem){buffer_of(4, NULL)}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENARIO(the_formats_are_the_drivers),
        SCENARIO(each_kind_tells_of_itself),
        SCENARIO(each_kind_is_written_filled_and_copied),
        SCENARIO(each_kind_is_mapped),
        SCENARIO(an_image_of_a_buffer_shares_its_bytes),
        SCENARIO(mistakes_get_the_specified_errors),
        SCENARIO(kernels_sample_and_write_images),
    };

    return cmocka_run_group_tests(tests, sides_open, sides_close);
}
