/* The driver's compiler. All but the check run in the builder's thread. */
#pragma once

#include "server/worker/builder.h"

cl_int compile_check(const struct recipe *recipe, struct failure *failure);

/* The work of artifact_make: compiles a recipe, and leaves the artifact in the build. */
cl_int compile_artifact(struct build *build);

/* Makes the build's program from an artifact's binary. */
cl_int compile_load(struct build *build, const struct artifact *artifact, const char *options);

/* The work of program_make: leaves a program and its artifact in the build. Only a loaded one has its binary. */
cl_int compile_made(struct build *build);

/* Turns the build's artifact into a sealed binary of its one input. */
cl_int compile_seal(struct build *build);
