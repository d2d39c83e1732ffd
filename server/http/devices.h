/* Choosing a device. */
#pragma once

#include "server/http/request.h"

/* Finds the device that the field "device" asks for, among those that the token may use. */
cl_int devices_choose(struct request *request, const json_t *fields, uint32_t *device);
