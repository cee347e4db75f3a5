from pathlib import Path

import cwrap

zstd = cwrap.load(Path(__file__).with_name("zstd.yaml"))
with zstd.Compressor() as compressor:
    packed = compressor.compress(b"cwrap " * 1000, level=19)
print(len(packed), zstd.decompress(packed)[:12])
try:
    zstd.decompress(b"this is not a frame")
except zstd.ZstdError as error:
    print(error)
