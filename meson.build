project('vmafcompare', version: '0.1.0', license: 'BSD-2-Clause-Patent', meson_version: '>= 0.61')

find_program('cargo', version: '>= 1.92')
find_program('glslc')
dependency('libavformat', version: '>= 59.27')
step = find_program('scripts/meson-step')
launch = find_program('gst-launch-1.0', required: false, disabler: true)

target_dir = get_option('cargo_target_dir')
if target_dir == ''
  target_dir = meson.current_build_dir() / 'cargo'
endif
data_dir = get_option('prefix') / get_option('datadir')
# No linker or loader looks in these folders, so a system's libvmaf is never shadowed.
c_lib_dir = get_option('prefix') / get_option('libdir') / 'vmafcompare'
c_include_dir = get_option('prefix') / get_option('includedir') / 'vmafcompare'

# Cargo decides what is stale.
built = custom_target(
  'cargo',
  output: ['libgstvmafcompare.so', 'vmafcompare', 'libvmaf.so.3'],
  command: [step, 'build', meson.current_build_dir()],
  env: {'CARGO_TARGET_DIR': target_dir, 'VMAFCOMPARE_DATADIR': data_dir},
  console: true,
  build_always_stale: true,
  install: true,
  install_dir: [get_option('libdir') / 'gstreamer-1.0', get_option('bindir'), c_lib_dir],
)

install_symlink('libvmaf.so', pointing_to: 'libvmaf.so.3', install_dir: c_lib_dir)
install_subdir('bindings/c/include/libvmaf', install_dir: c_include_dir)
configure_file(
  input: 'bindings/c/libvmaf.pc.in',
  output: 'libvmaf.pc',
  configuration: {'libdir': c_lib_dir, 'includedir': c_include_dir},
  install_dir: c_lib_dir / 'pkgconfig',
)

documents = {
  'vmafcompare.1': [['man'], get_option('mandir') / 'man1'],
  'vmafcompare.bash': [['completions', 'bash'], get_option('datadir') / 'bash-completion/completions'],
  '_vmafcompare': [['completions', 'zsh'], get_option('zsh_completions_dir')],
  'vmafcompare.fish': [['completions', 'fish'], get_option('datadir') / 'fish/vendor_completions.d'],
}
foreach name, how : documents
  custom_target(
    name,
    output: name,
    command: ['env', built[1].full_path(), how[0]],
    depends: built,
    capture: true,
    install: true,
    install_dir: how[1],
  )
endforeach

if get_option('models')
  meson.add_install_script(step, 'models', built[1].full_path(), data_dir / 'vmaf/model')
endif
install_data('LICENSE', 'NOTICE', install_dir: get_option('datadir') / 'doc/vmafcompare')

install_subdir('docs', install_dir: get_option('datadir') / 'doc/vmafcompare', strip_directory: true)

source = ['videotestsrc', 'num-buffers=3', '!', 'video/x-raw,format=I420,width=64,height=48', '!']
test(
  'launch',
  launch,
  args: ['--gst-plugin-load=' + built[0].full_path(), source, 'c.ref_sink', source, 'c.dist_sink',
         'vmafcompare', 'name=c', 'model=none', 'features=psnr', '!', 'fakesink'],
  depends: built,
  suite: 'smoke',
)
test('host', find_program('scripts/test'), args: 'host', env: {'CARGO_TARGET_DIR': target_dir}, is_parallel: false, timeout: 0)
