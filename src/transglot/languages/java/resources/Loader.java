package transglot;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Set;

/** Loads the code under check anew, which is what gives static fields their first values again. */
final class Loader extends ClassLoader {
    /** By tag, the bytes that follow it in a class file's constant pool. Text, tag 1, gives its own length. */
    private static final int[] CONSTANT_BYTES = {0, 2, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};

    private final ClassLoader origin;
    private final Set<String> bare;
    private final Map<String, byte[]> known;

    /** The abstract classes in `bare` can be made. `known` keeps class files for later loaders. */
    Loader(ClassLoader origin, Set<String> bare, Map<String, byte[]> known) {
        super(ClassLoader.getPlatformClassLoader());
        this.origin = origin;
        this.bare = bare;
        this.known = known;
        setDefaultAssertionStatus(true);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (name.startsWith("transglot.")) {
            return Class.forName(name);
        }
        if (!known.containsKey(name)) {
            known.put(name, bare.contains(name) ? concrete(read(name)) : read(name));
        }
        byte[] code = known.get(name);
        return defineClass(name, code, 0, code.length);
    }

    private byte[] read(String name) throws ClassNotFoundException {
        try (InputStream file = origin.getResourceAsStream(name.replace('.', '/') + ".class")) {
            if (file == null) {
                throw new ClassNotFoundException(name);
            }
            return file.readAllBytes();
        } catch (IOException error) {
            throw new ClassNotFoundException(name, error);
        }
    }

    /** The JVM itself then raises AbstractMethodError for each method that has no code. */
    private static byte[] concrete(byte[] code) {
        ByteBuffer file = ByteBuffer.wrap(code).position(8);
        for (int left = file.getChar() - 1; left > 0; left--) {
            int tag = file.get();
            int size = CONSTANT_BYTES[tag] + (tag == 1 ? file.getChar(file.position()) : 0);
            file.position(file.position() + size);
            left -= CONSTANT_BYTES[tag] / 8; // A long or a double takes two places.
        }
        file.putChar(file.position(), (char) (file.getChar(file.position()) & ~Modifier.ABSTRACT));
        return code;
    }
}
