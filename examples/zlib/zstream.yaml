doc: zlib's streams. Each call takes what it can of `data`; `avail_in` then says how much is left.
headers: [zlib.h]
libraries: [z]
exceptions: {ZlibError: RuntimeError}
types:
  z_stream*:
    handle: Deflate
    free: deflateEnd
    raises: {when: result == Z_STREAM_ERROR, type: ZlibError}  # Z_DATA_ERROR only says that the stream was unfinished
    fields: &fields
      - const unsigned int avail_in
      - const unsigned long total_in
      - const unsigned long total_out
      - const unsigned long adler
      - const char* msg
  z_streamp: {handle: Inflate, free: inflateEnd, fields: *fields}  # the same struct, as another class
  Flush:
    enum: {none: Z_NO_FLUSH, sync: Z_SYNC_FLUSH, full: Z_FULL_FLUSH, finish: Z_FINISH}
code: using Flush = int;
defaults:
  return: int
  raises: {when: result != Z_OK, type: ZlibError, message: "{zError(result)}"}

functions:
  - name: deflateInit2
    constructor: true
    arguments:
      - {arg: z_stream* stream, output: true}
      - {arg: int level, default: -1}
      - CONSTANT Z_DEFLATED
      - {arg: int wbits, default: 15}
      - {arg: int memory, default: 8}
      - {arg: int strategy, default: 0}

  - name: inflateInit2
    constructor: true
    arguments: [{arg: z_streamp stream, output: true}, {arg: int wbits, default: 15}]

  - name: copy
    cname: deflateCopy
    arguments: [{arg: z_stream* copy, output: true}, {arg: z_stream* self, keep_alive: false}]

  - name: set_dictionary
    cname: deflateSetDictionary
    arguments: [z_stream* self, "const void dictionary[size]", unsigned size]

  - &step
    name: deflate
    doc: Gives whether the stream has ended, and up to `room` bytes.
    release_gil: true  # streams share nothing
    keep_result: true
    raises:
      when: (result < 0 && result != Z_BUF_ERROR) || result == Z_NEED_DICT
      type: ZlibError
      message: "{arg_self->msg ? arg_self->msg : zError(result)}"
    before_call: |
      arg_self->next_in = (Bytef*)arg_data;
      arg_self->avail_in = arg_size;
      arg_self->next_out = (Bytef*)arg_made;
      arg_self->avail_out = arg_room;
    after_call: result = result == Z_STREAM_END;
    arguments:
      - z_stream* self
      - &flush {arg: Flush flush, default: none}
      # These four go through the struct.
      - &data {arg: "const void data[size]", pass: false}
      - &size {arg: unsigned size, pass: false}
      - &made {arg: "void made[room]", output: true, uninitialized: true, trim: room - arg_self->avail_out, pass: false}
      - &room {arg: unsigned room, default: 65536, pass: false}

  - <<: *step
    name: inflate
    arguments: [z_streamp self, *flush, *data, *size, *made, *room]
