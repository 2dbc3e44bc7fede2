#version 460
// strips.glsl for a device with few registers.

#include "metrics/glsl/job.glsl"

const int STRIP_COLUMNS = 4;

#include "metrics/motion/strips.glsl"
