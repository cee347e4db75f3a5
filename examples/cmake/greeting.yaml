extends: [functions.yaml]
headers: [greeting.h]
sources: [greeting.c]
defines: ['WORD="hello, there"']
libraries: [z]
functions:
  - {name: greet, return: const char*}
  - {name: checksum, return: unsigned long}
