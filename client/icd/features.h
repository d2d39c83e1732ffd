/* A device's facts as programs see them: without the features that telecl does not carry. Any thread. */
#pragma once

#include "client/icd/object.h"

cl_int features_answer(struct query query, struct slice facts, cl_device_info name);
