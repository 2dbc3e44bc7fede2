#version 460
// scale.glsl for a device with few registers.

#include "metrics/glsl/job.glsl"

const int RUN = 2;
const bool SLOW_LONG_PRODUCTS = true;

#include "metrics/adm/scale.glsl"
