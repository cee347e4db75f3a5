headers: [string.h]
functions:
  - {name: length, cname: strlen, return: size_t, arguments: [const char* text]}
