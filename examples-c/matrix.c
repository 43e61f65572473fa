/* A dense matrix of doubles: operators, memory that NumPy can share, and pickling. */
#include <typereg.h>

#include <stdlib.h>

typedef struct {
    int64_t rows, columns;
    double *cells;
} Matrix;

/* What Python writes as m[row, column]. */
typedef struct {
    int64_t row, column;
} Position;

static int64_t count(const Matrix *matrix) { return matrix->rows * matrix->columns; }

/* Gives a new matrix its zeroed cells, and returns it, or NULL with an exception raised. */
static Matrix *with_shape(Matrix *matrix, int64_t rows, int64_t columns) {
    if (!matrix)
        return NULL;
    if (rows < 1 || columns < 1) {
        TrErr_Set(TR_EXC_VALUE, "a matrix needs at least one row and one column");
        return NULL;
    }
    *matrix = (Matrix){rows, columns, NULL};
    if (rows > PTRDIFF_MAX / columns || !(matrix->cells = calloc((size_t)count(matrix), sizeof(double)))) {
        TrErr_Set(TR_EXC_MEMORY, NULL);
        return NULL;
    }
    return matrix;
}

static TrObject *item_at(TrObject *sequence, int64_t index) {
    TrObject *key = TrObject_FromInt(index), *item = TrObject_GetItem(sequence, key);
    TrObject_Release(key);
    return item;
}

/* TrObject_* calls do nothing once one has failed, so a run of them needs only one check. */
TR_FUNCTION(void, matrix_init, Matrix *self, TrObject *rows) {
    int64_t height = TrObject_Length(rows);
    TrObject *first = height > 0 ? item_at(rows, 0) : NULL;
    int64_t width = first ? TrObject_Length(first) : 0;
    TrObject_Release(first);
    if (TrErr_Occurred() || !with_shape(self, height, width))
        return;
    for (int64_t r = 0; r < height && !TrErr_Occurred(); r++) {
        TrObject *row = item_at(rows, r);
        if (TrObject_Length(row) != width && !TrErr_Occurred())
            TrErr_Set(TR_EXC_VALUE, "the rows differ in length");
        for (int64_t c = 0; c < width; c++) {
            TrObject *cell = item_at(row, c);
            TrObject_AsFloat(cell, &self->cells[r * width + c]);
            TrObject_Release(cell);
        }
        TrObject_Release(row);
    }
}

TR_FUNCTION(void, matrix_del, Matrix *self) { free(self->cells); }

TR_FUNCTION(Matrix *, matrix_identity, TrCall *call, int64_t size) {
    Matrix *result = with_shape(TR_NEW(call, Matrix), size, size);
    for (int64_t i = 0; result && i < size; i++)
        result->cells[i * size + i] = 1;
    return result;
}

static bool position_from(TrObject *object, void *value, void *data) {
    (void)data;
    Position *position = value;
    if (TrObject_Length(object) != 2) {
        TrErr_Catch(TR_EXC_TYPE);
        return false;
    }
    TrObject *row = item_at(object, 0), *column = item_at(object, 1);
    bool converted = TrObject_AsInt(row, &position->row) && TrObject_AsInt(column, &position->column);
    TrObject_Release(row);
    TrObject_Release(column);
    return converted;
}

static double *cell_at(const Matrix *self, const Position *at) {
    int64_t row = at->row < 0 ? at->row + self->rows : at->row;
    int64_t column = at->column < 0 ? at->column + self->columns : at->column;
    if (row >= 0 && row < self->rows && column >= 0 && column < self->columns)
        return &self->cells[row * self->columns + column];
    TrErr_Set(TR_EXC_INDEX, "matrix index out of range");
    return NULL;
}

TR_FUNCTION(double, matrix_getitem, const Matrix *self, const Position *at) {
    const double *cell = cell_at(self, at);
    return cell ? *cell : 0;
}

TR_FUNCTION(void, matrix_setitem, Matrix *self, const Position *at, double value) {
    double *cell = cell_at(self, at);
    if (cell)
        *cell = value;
}

static bool same_shape(const Matrix *a, const Matrix *b) { return a->rows == b->rows && a->columns == b->columns; }

/* Adds `factor` times `other` to `sum`, which may be NULL after a failure. */
static Matrix *accumulate(Matrix *sum, const Matrix *other, double factor) {
    if (sum && !same_shape(sum, other)) {
        TrErr_Set(TR_EXC_VALUE, "the matrices differ in shape");
        return NULL;
    }
    for (int64_t i = 0; sum && i < count(sum); i++)
        sum->cells[i] += factor * other->cells[i];
    return sum;
}

TR_FUNCTION(Matrix *, matrix_scale, TrCall *call, const Matrix *self, double factor) {
    Matrix *result = with_shape(TR_NEW(call, Matrix), self->rows, self->columns);
    for (int64_t i = 0; result && i < count(self); i++)
        result->cells[i] = factor * self->cells[i];
    return result;
}

TR_FUNCTION(Matrix *, matrix_neg, TrCall *call, const Matrix *self) { return matrix_scale(call, self, -1); }

TR_FUNCTION(Matrix *, matrix_add, TrCall *call, const Matrix *self, const Matrix *other) {
    return accumulate(matrix_scale(call, self, 1), other, 1);
}

TR_FUNCTION(Matrix *, matrix_sub, TrCall *call, const Matrix *self, const Matrix *other) {
    return accumulate(matrix_scale(call, self, 1), other, -1);
}

TR_FUNCTION(void, matrix_iadd, Matrix *self, const Matrix *other) { accumulate(self, other, 1); }

TR_FUNCTION(Matrix *, matrix_matmul, TrCall *call, const Matrix *self, const Matrix *other) {
    if (self->columns != other->rows) {
        TrErr_Set(TR_EXC_VALUE, "the left matrix needs as many columns as the right one has rows");
        return NULL;
    }
    int64_t inner = self->columns, width = other->columns;
    Matrix *result = with_shape(TR_NEW(call, Matrix), self->rows, width);
    for (int64_t r = 0; result && r < self->rows; r++)
        for (int64_t k = 0; k < inner; k++)
            for (int64_t c = 0; c < width; c++)
                result->cells[r * width + c] += self->cells[r * inner + k] * other->cells[k * width + c];
    return result;
}

TR_FUNCTION(bool, matrix_eq, const Matrix *self, const Matrix *other) {
    bool equal = same_shape(self, other);
    for (int64_t i = 0; equal && i < count(self); i++)
        equal = self->cells[i] == other->cells[i];
    return equal;
}

TR_FUNCTION(Matrix *, matrix_transposed, TrCall *call, const Matrix *self) {
    Matrix *result = with_shape(TR_NEW(call, Matrix), self->columns, self->rows);
    for (int64_t i = 0; result && i < count(self); i++)
        result->cells[i % self->columns * self->rows + i / self->columns] = self->cells[i];
    return result;
}

TR_FUNCTION(void, matrix_buffer, Matrix *self, TrView *view) {
    *view = (TrView){
        .data = self->cells,
        .format = "d",
        .item_size = sizeof(double),
        .dimensions = 2,
        .shape = {(size_t)self->rows, (size_t)self->columns},
    };
}

TR_FUNCTION(TrObject *, matrix_tolist, const Matrix *self) {
    TrObject *rows = TrObject_NewList();
    for (int64_t r = 0; r < self->rows; r++) {
        TrObject *row = TrObject_NewList();
        for (int64_t c = 0; c < self->columns; c++)
            TrObject_Append(row, TrObject_FromFloat(self->cells[r * self->columns + c]));
        TrObject_Append(rows, row);
    }
    return rows;
}

/* The cells are behind a pointer, so pickling cannot be derived. This keeps the rows, and a subclass's dict. */
TR_FUNCTION(TrObject *, matrix_reduce, TrCall *call, const Matrix *self) {
    TrObject *attributes = TrObject_GetAttr(TrCall_Self(call), "__dict__");
    if (TrErr_Catch(TR_EXC_ATTRIBUTE))
        attributes = TrObject_Retain(TR_NONE);
    TrObject *cls = TrObject_GetAttr(TrCall_Self(call), "__class__");
    TrObject *arguments = TrObject_NewTuple((TrObject *[]){matrix_tolist(self)}, 1);
    return TrObject_NewTuple((TrObject *[]){cls, arguments, attributes}, 3);
}

static int setup(TrModule *module) {
    TrModule_RegisterDoc(module, "A dense matrix of floats.");
    TrConverterDef position = {.size = sizeof position, .from_python = position_from};
    TrModule_RegisterConverter(module, "tuple[int, int]", TR_STRUCT(Position), &position);

    TrType *matrix = TrType_Setup(module, "Matrix", TR_STRUCT(Matrix));
    TrType_Register(matrix, TR_TP_DOC, "A matrix, made from a sequence of rows.");
    TrType_Register(matrix, TR_TP_DERIVE, TR_DERIVE_REPR);
    TrType_RegisterMember(matrix, "rows", TR_FIELD(Matrix, rows), TR_READONLY, "The number of rows.");
    TrType_RegisterMember(matrix, "columns", TR_FIELD(Matrix, columns), TR_READONLY, "The number of columns.");
    TrType_RegisterProperty(matrix, "T", TR_DEF(matrix_transposed), NULL, "A transposed copy.");
    TrType_RegisterMethod(matrix, "__init__", TR_DEF(matrix_init), 0, NULL);
    TrType_RegisterMethod(matrix, "__del__", TR_DEF(matrix_del), 0, NULL);
    TrType_RegisterMethod(matrix, "identity", TR_DEF(matrix_identity), TR_STATIC_METHOD, "Make an identity matrix.");
    TrType_RegisterMethod(matrix, "tolist(self) -> list[list[float]]", TR_DEF(matrix_tolist), 0, "Return the rows.");
    TrType_RegisterMethod(matrix, "__getitem__", TR_DEF(matrix_getitem), 0, NULL);
    TrType_RegisterMethod(matrix, "__setitem__", TR_DEF(matrix_setitem), 0, NULL);
    TrType_RegisterMethod(matrix, "__add__", TR_DEF(matrix_add), 0, NULL);
    TrType_RegisterMethod(matrix, "__iadd__", TR_DEF(matrix_iadd), 0, NULL);
    TrType_RegisterMethod(matrix, "__sub__", TR_DEF(matrix_sub), 0, NULL);
    TrType_RegisterMethod(matrix, "__neg__", TR_DEF(matrix_neg), 0, NULL);
    TrType_RegisterMethod(matrix, "__mul__", TR_DEF(matrix_scale), 0, NULL);
    TrType_RegisterMethod(matrix, "__rmul__", TR_DEF(matrix_scale), 0, NULL);
    TrType_RegisterMethod(matrix, "__matmul__", TR_DEF(matrix_matmul), 0, NULL);
    TrType_RegisterMethod(matrix, "__eq__", TR_DEF(matrix_eq), 0, NULL);
    TrType_RegisterMethod(matrix, "__buffer__", TR_DEF(matrix_buffer), 0, NULL);
    TrType_RegisterMethod(matrix, "__reduce__", TR_DEF(matrix_reduce), 0, NULL);
    return TrType_Ready(&matrix);
}

TR_MODULE(matrix, setup, TR_MODULE_THREAD_SAFE)
