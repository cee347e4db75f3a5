project('halves', 'c', 'cpp', default_options: ['cpp_std=c++17'])
python = import('python').find_installation(pure: false)
cwrap = [python, '-m', 'cwrap']

generated = custom_target(
  input: 'halves.yaml',
  output: ['halves.cpp', 'halves.pyi'],
  depfile: 'halves.d',
  command: [cwrap, 'generate', '@INPUT@', '-o', '@OUTDIR@', '--depfile', '@DEPFILE@'],
  install: true,
  install_dir: [false, python.get_install_dir()],
  install_tag: [false, 'python-runtime'],
)

python.extension_module(
  'halves',
  [generated[0], 'halves.c'],
  cpp_args: '-I' + run_command(cwrap, '--include-dir', check: true).stdout().strip(),
  install: true,
)
