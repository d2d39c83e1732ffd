/* A buffer's bytes as a request's body. They are passed on as they come, so memory does not grow with the buffer. */
#pragma once

#include "server/http/request.h"

/* Checks the request, before any of the body is taken, and sets `request->upload`. */
cl_int raw_upload_begin(struct request *request, const json_t *fields);

/* Takes the body's next bytes. api_buffer_write ends the upload. */
cl_int raw_upload_add(struct request *request, struct slice bytes);

void raw_upload_free(struct raw_upload *upload);
