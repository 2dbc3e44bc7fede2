#version 460
// strips.glsl for a device with many registers.

#include "metrics/glsl/job.glsl"

const int STRIP_COLUMNS = 8;

#include "metrics/motion/strips.glsl"
