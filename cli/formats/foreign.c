#include "formats/foreign.h"

#include <string.h>

#include "text.h"

#define SAVE "and save the array that you want with numpy.save"
#define COMPRESSED(name, tool) \
  "it is compressed with " name "; pipe it in through " tool ", and name the input -"

static const struct {
  const char *magic, *description;
} formats[] = {
    {"\x1f\x8b", COMPRESSED("gzip", "zcat")},
    {"BZh", COMPRESSED("bzip2", "bzcat")},
    {"\3757zXZ", COMPRESSED("xz", "xzcat")},
    {"\x28\xb5\x2f\xfd", COMPRESSED("zstd", "zstdcat")},
    {"\x04\x22\x4d\x18", COMPRESSED("lz4", "lz4cat")},
    {"\x89HDF", "it is an HDF5 or netCDF-4 file; open it with h5py or xarray, " SAVE},
    {"CDF\1", "it is a netCDF file; open it with xarray, " SAVE},
    {"CDF\2", "it is a netCDF file; open it with xarray, " SAVE},
    {"CDF\5", "it is a netCDF file; open it with xarray, " SAVE},
    {"MATLAB ", "it is a MATLAB file; open it with scipy.io.loadmat or h5py, " SAVE},
    {"SIMPLE  =", "it is a FITS file; open it with astropy.io.fits, " SAVE},
    {"PAR1", "it is a Parquet file; open it with pandas.read_parquet, " SAVE},
    {"ARROW1", "it is an Arrow or Feather file; open it with pandas.read_feather, " SAVE},
    {"GGUF", "it is a GGUF file; open it with the gguf package, " SAVE},
    {"\x89PNG", "it is a PNG image; open it with Pillow, " SAVE},
    {"\xff\xd8\xff", "it is a JPEG image; open it with Pillow, " SAVE},
    {"II*", "it is a TIFF image; open it with tifffile, " SAVE},
    {"version http", "it is a Git LFS pointer; fetch the file itself with `git lfs pull`"},
    {"\x80\2", "it is a Python pickle; load it in Python if you trust it, " SAVE},
    {"\x80\3", "it is a Python pickle; load it in Python if you trust it, " SAVE},
    {"\x80\4", "it is a Python pickle; load it in Python if you trust it, " SAVE},
    {"\x80\5", "it is a Python pickle; load it in Python if you trust it, " SAVE},
};

static bool starts_with(const unsigned char *bytes, size_t size, const char *magic) {
  return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

// UTF-16 is known by its byte-order mark, and other text by having no control characters.
bool is_text(const unsigned char *bytes, size_t size) {
  if (starts_with(bytes, size, "\xff\xfe") || starts_with(bytes, size, "\xfe\xff")) return true;
  for (size_t i = 0; i < size; i++)
    if (bytes[i] < ' ' && (bytes[i] < '\t' || bytes[i] > '\r')) return false;
  return true;
}

const char *describe_foreign_file(const unsigned char *bytes, size_t size) {
  for (int i = 0; i < COUNT_OF(formats); i++)
    if (starts_with(bytes, size, formats[i].magic)) return formats[i].description;
  if (is_text(bytes, size))
    return "it is not a .npy, .npz or safetensors file but text, such as CSV; convert it in "
           "Python, as with "
           "numpy.save('x.npy', numpy.loadtxt('x.csv', delimiter=','))";
  return "it is not a .npy, .npz or safetensors file, or is cut off at its start. If it holds bare "
         "numbers, read "
         "them with numpy.fromfile, " SAVE;
}
