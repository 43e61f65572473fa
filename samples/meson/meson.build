project('tally', 'c')

python = import('python').find_installation(pure: false)

# Not python.extension_module(), which would put the CPython version in the file's name.
extension = shared_module('tally', 'tally.c',
  dependencies: dependency('typereg-portable', method: 'pkg-config'),
  name_prefix: '',
  name_suffix: host_machine.system() == 'windows' ? 'pyd' : 'so',
  install: true,
  install_dir: python.get_install_dir(),
)

custom_target('stubs',
  command: [python, '-X', 'utf8', '-m', 'typereg', 'stubs', 'tally'],
  depends: extension,
  capture: true,
  output: '__init__.pyi',
  install: true,
  install_dir: python.get_install_dir() / 'tally-stubs',
)
