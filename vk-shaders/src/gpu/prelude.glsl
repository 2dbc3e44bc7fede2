// What every kernel starts from. Kernels bind nothing: they reach memory by device address.

#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

#define Address uint64_t

layout(buffer_reference, buffer_reference_align = 4) readonly buffer In32 { uint value; };
layout(buffer_reference, buffer_reference_align = 8) readonly buffer In64 { uvec2 value; };
layout(buffer_reference, buffer_reference_align = 16) readonly buffer In128 { uvec4 value; };
layout(buffer_reference, buffer_reference_align = 4) writeonly buffer Out32 { uint value; };
layout(buffer_reference, buffer_reference_align = 8) writeonly buffer Out64 { uvec2 value; };
layout(buffer_reference, buffer_reference_align = 16) writeonly buffer Out128 { uvec4 value; };
