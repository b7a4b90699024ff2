from .pages import FOLDER, generate

for name, text in generate().items():
    (FOLDER / name).write_text(text)
    print("Wrote", FOLDER / name)
