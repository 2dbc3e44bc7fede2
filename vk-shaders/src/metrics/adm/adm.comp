#version 460
// scale.glsl for a device with many registers.

#include "metrics/glsl/job.glsl"

const int RUN = 4;
const bool SLOW_LONG_PRODUCTS = false;

#include "metrics/adm/scale.glsl"
