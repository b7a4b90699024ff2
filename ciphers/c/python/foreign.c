/* A descriptor for a block cipher written in Python, so that it runs in the same modes.
 * After an exception the remaining calls do nothing, and the binding raises it at the end. */
#include "binding.h"

static void expand_key(void *schedule, const uint8_t *key) {
    foreign_schedule *s = schedule;
    if (PyErr_Occurred())
        return;
    PyObject *bytes = PyBytes_FromStringAndSize((const char *)key, s->cipher->key_size);
    Py_XDECREF(s->instance);
    s->instance = bytes ? PyObject_CallFunctionObjArgs(s->factory, bytes, NULL) : NULL;
    Py_XDECREF(bytes);
}

static void call(const foreign_schedule *s, const char *method, uint8_t *out, const uint8_t *in,
                 size_t blocks) {
    Py_ssize_t n = s->cipher->block_size;
    for (; blocks-- && !PyErr_Occurred(); in += n, out += n) {
        PyObject *result = PyObject_CallMethod(s->instance, method, "N",
                                               PyBytes_FromStringAndSize((const char *)in, n));
        Py_buffer view;
        if (result && PyObject_GetBuffer(result, &view, PyBUF_SIMPLE) == 0) {
            if (view.len == n)
                ch_copy(out, view.buf, n);
            else
                PyErr_Format(CipherError, "%s returned %zd bytes for a block of %zd", method,
                             view.len, n);
            PyBuffer_Release(&view);
        }
        Py_XDECREF(result);
    }
}

static void encrypt_blocks(const void *schedule, uint8_t *out, const uint8_t *in, size_t blocks) {
    call(schedule, "encrypt", out, in, blocks);
}

static void decrypt_blocks(const void *schedule, uint8_t *out, const uint8_t *in, size_t blocks) {
    call(schedule, "decrypt", out, in, blocks);
}

static void release(PyObject *capsule) {
    Py_XDECREF((PyObject *)PyCapsule_GetContext(capsule));
    PyMem_Free(PyCapsule_GetPointer(capsule, CAPSULE));
}

PyObject *wrap_class(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *factory;
    int key_size, block_size;
    if (!PyArg_ParseTuple(args, "Oii", &factory, &key_size, &block_size))
        return NULL;
    if (key_size < 1 || key_size > UINT8_MAX || block_size < 4 || block_size > CH_MAX_BLOCK)
        return PyErr_Format(CipherError, "a key has 1 to %d bytes, and a block 4 to %d", UINT8_MAX,
                            CH_MAX_BLOCK);
    ch_cipher *cipher = PyMem_Malloc(sizeof *cipher);
    if (!cipher)
        return PyErr_NoMemory();
    *cipher = (ch_cipher){.name = "",
                          .implementation = "python",
                          .key_size = key_size,
                          .block_size = block_size,
                          .schedule_size = sizeof(foreign_schedule),
                          .expand_key = expand_key,
                          .encrypt = encrypt_blocks,
                          .decrypt = decrypt_blocks};
    PyObject *handle = PyCapsule_New(cipher, CAPSULE, release);
    if (!handle) {
        PyMem_Free(cipher);
        return NULL;
    }
    PyCapsule_SetContext(handle, Py_NewRef(factory));
    return describe(cipher, handle);
}
