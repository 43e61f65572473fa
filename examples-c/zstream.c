/* Streaming compression: classes that own a library's handle and work without the GIL. Link with -lz */
#include <typereg.h>

#include <limits.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

typedef struct {
    z_stream stream;
    bool finished;
} Compressor;

typedef struct {
    z_stream stream;
    bool eof;
    uint64_t trailing;
} Decompressor;

/* Raises unless all is well. Z_BUF_ERROR says only that zlib wants more input. */
static bool check(TrCall *call, const z_stream *stream, int status) {
    if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR)
        return true;
    if (status == Z_MEM_ERROR)
        TrErr_Set(TR_EXC_MEMORY, NULL);
    else
        TrErr_Set(TrCall_Lookup(call, "Error"), stream->msg ? stream->msg : zError(status));
    return false;
}

static uInt at_most(size_t size) { return size < UINT_MAX ? (uInt)size : UINT_MAX; }

/* Runs `step` until the input is used or the stream ends, and leaves the rest in `input`. The result is from malloc. */
static TrBytes pump(TrCall *call, z_stream *stream, int (*step)(z_streamp, int), TrBytes *input, int flush, bool *end) {
    uint8_t *output = NULL;
    size_t size = 0, room = 0;
    int status;
    do {
        if (size == room) {
            uint8_t *larger = realloc(output, room = room * 2 + 16384);
            if (!larger) {
                status = Z_MEM_ERROR;
                break;
            }
            output = larger;
        }
        uInt offered = stream->avail_in = at_most(input->size);
        stream->next_in = input->data;
        stream->next_out = output + size;
        stream->avail_out = at_most(room - size);
        status = step(stream, flush);
        size = (size_t)(stream->next_out - output);
        *input = (TrBytes){stream->next_in, input->size - (offered - stream->avail_in)};
    } while (status == Z_OK && (input->size > 0 || stream->avail_out == 0));
    *end = status == Z_STREAM_END;
    check(call, stream, status);
    return (TrBytes){output, size};
}

TR_FUNCTION(void, compressor_init, TrCall *call, Compressor *self, int level, bool gzip) {
    if (level < -1 || level > 9) {
        TrErr_Format(TR_EXC_VALUE, "level must be from -1 to 9, not %d", level);
        return;
    }
    int window = gzip ? MAX_WBITS + 16 : MAX_WBITS;
    check(call, &self->stream, deflateInit2(&self->stream, level, Z_DEFLATED, window, 8, Z_DEFAULT_STRATEGY));
}

/* This also runs after a constructor that failed. zlib accepts a stream that is still zeroed. */
TR_FUNCTION(void, compressor_del, Compressor *self) { deflateEnd(&self->stream); }

static TrBytes squeeze(TrCall *call, Compressor *self, TrBytes data, int flush) {
    if (self->finished) {
        TrErr_Set(TR_EXC_VALUE, "the stream is finished");
        return (TrBytes){NULL, 0};
    }
    return pump(call, &self->stream, deflate, &data, flush, &self->finished);
}

TR_FUNCTION(TrBytes, compressor_compress, TrCall *call, Compressor *self, TrBytes data) {
    return squeeze(call, self, data, Z_NO_FLUSH);
}

TR_FUNCTION(TrBytes, compressor_flush, TrCall *call, Compressor *self, bool finish) {
    return squeeze(call, self, (TrBytes){NULL, 0}, finish ? Z_FINISH : Z_SYNC_FLUSH);
}

TR_FUNCTION(uint64_t, compressor_total_in, const Compressor *self) { return self->stream.total_in; }

TR_FUNCTION(void, decompressor_init, TrCall *call, Decompressor *self) {
    /* Adding 32 has zlib tell its own format from gzip's. */
    check(call, &self->stream, inflateInit2(&self->stream, MAX_WBITS + 32));
}

TR_FUNCTION(void, decompressor_del, Decompressor *self) { inflateEnd(&self->stream); }

TR_FUNCTION(TrBytes, decompressor_decompress, TrCall *call, Decompressor *self, TrBytes data) {
    TrBytes output = {NULL, 0};
    if (!self->eof)
        output = pump(call, &self->stream, inflate, &data, Z_NO_FLUSH, &self->eof);
    if (self->eof)
        self->trailing += data.size;
    return output;
}

static int setup(TrModule *module) {
    TrModule_RegisterDoc(module, "Streaming compression with zlib. Threads may share a stream: they take turns.");
    TrModule_RegisterException(module, "Error", NULL, "zlib refused the data.");

    TrType *compressor = TrType_Setup(module, "Compressor", TR_STRUCT(Compressor));
    TrType_Register(compressor, TR_TP_DOC, "Writes one zlib or gzip stream, piece by piece.");
    TrType_Register(compressor, TR_TP_DERIVE, TR_DERIVE_CLOSE);
    TrType_RegisterMethod(compressor, "__init__(self, level=-1, *, gzip=False)", TR_DEF(compressor_init), 0, NULL);
    TrType_RegisterMethod(compressor, "__del__", TR_DEF(compressor_del), 0, NULL);
    TrType_RegisterMethod(compressor, "compress", TR_DEF(compressor_compress), TR_RELEASE_GIL | TR_RESULT_OWNED,
                          "Take more data, and return the output that is ready.");
    TrType_RegisterMethod(compressor, "flush(self, *, finish=True)", TR_DEF(compressor_flush),
                          TR_RELEASE_GIL | TR_RESULT_OWNED, "Return the rest of the output, and by default end it.");
    TrType_RegisterProperty(compressor, "total_in", TR_DEF(compressor_total_in), NULL, "The bytes taken so far.");
    if (TrType_Ready(&compressor) < 0)
        return -1;

    TrType *decompressor = TrType_Setup(module, "Decompressor", TR_STRUCT(Decompressor));
    TrType_Register(decompressor, TR_TP_DOC, "Reads one zlib or gzip stream, piece by piece.");
    TrType_Register(decompressor, TR_TP_DERIVE, TR_DERIVE_CLOSE);
    TrType_RegisterMember(decompressor, "eof", TR_FIELD(Decompressor, eof), TR_READONLY, "Whether the stream ended.");
    TrType_RegisterMember(decompressor, "trailing", TR_FIELD(Decompressor, trailing), TR_READONLY,
                          "How many of the bytes given came after its end.");
    TrType_RegisterMethod(decompressor, "__init__", TR_DEF(decompressor_init), 0, NULL);
    TrType_RegisterMethod(decompressor, "__del__", TR_DEF(decompressor_del), 0, NULL);
    TrType_RegisterMethod(decompressor, "decompress", TR_DEF(decompressor_decompress), TR_RELEASE_GIL | TR_RESULT_OWNED,
                          "Take more of the stream, and return the data in it.");
    return TrType_Ready(&decompressor);
}

TR_MODULE(zstream, setup, TR_MODULE_THREAD_SAFE)
