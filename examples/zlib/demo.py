from pathlib import Path

import cwrap

zstream = cwrap.load(Path(__file__).with_name("zstream.yaml"))

with zstream.Deflate(level=9) as deflate:
    pieces = [deflate.deflate(b"to be or not to be, " * 50)[1] for _ in range(3)]
    pieces.append(deflate.deflate(b"", "finish")[1])
    print(deflate.total_in, "bytes became", deflate.total_out)

has_ended, text = zstream.Inflate().inflate(b"".join(pieces), room=18)
print(text, bool(has_ended))
