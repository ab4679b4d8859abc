sources: src/ncompress/compress42.c
cflags: -DDIRENT=1 -DUSERMEM=800000 -DREGISTERS=3 -DUTIME_H -DLSTAT -DNOFUNCDEF
stdin: inputs/ncompress
sampled: true
