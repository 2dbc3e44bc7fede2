#version 460
// For tests: signal and noise by the fast path, or -1 where it is unsure, and by the doubles.

#include "gpu/prelude.glsl"

const bool FRACTIONAL_LIMITS = true;

#include "metrics/vif/information.glsl"

ivec4 probe(ivec4 item, GainLimit limit) {
    Moments moments = Moments(item.x, item.y, item.z);
    Channel channel = estimateChannel(moments);
    SoftF64 gain = exactGain(moments);
    bool sure = channel.certain && !needsDoubles(channel, limit);
    ivec2 fast = sure ? ivec2(limitedSignal(channel, moments, limit), channel.noise) : ivec2(-1);
    return ivec4(fast, exactSignal(gain, moments, limit), exactNoise(gain, moments));
}

#include "metrics/glsl/probe.glsl"
