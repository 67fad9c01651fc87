package transglot.driver;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/**
 * Compiles each folder of Java files on its own, with one warm compiler. The arguments are javac's.
 * transglot.languages.batch_compiler has the protocol.
 */
public final class CompileBatch {
    private static final int RELEASE = 17;
    private static final JavaCompiler COMPILER = ToolProvider.getSystemJavaCompiler();

    public static void main(String[] arguments) throws IOException {
        List<String> options = new ArrayList<>(List.of(arguments));
        // The option slows the compiler down, so it is left out where it changes nothing.
        if (Runtime.version().feature() != RELEASE) {
            options.addAll(List.of("--release", String.valueOf(RELEASE)));
        }
        StandardJavaFileManager files = COMPILER.getStandardFileManager(null, Locale.ROOT, UTF_8);
        BufferedReader names = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String name; (name = names.readLine()) != null; ) {
            if (name.isEmpty()) {
                System.out.print('\4');
                System.out.flush();
                continue;
            }
            String errors = compile(files, options, Path.of(name).toAbsolutePath());
            System.out.println(name + " " + Base64.getEncoder().encodeToString(errors.getBytes(UTF_8)));
        }
    }

    private static String compile(StandardJavaFileManager files, List<String> options, Path folder)
            throws IOException {
        List<Path> sources;
        try (Stream<Path> paths = Files.walk(folder)) {
            sources = paths.filter(path -> path.toString().endsWith(".java")).sorted().toList();
        }
        files.setLocationFromPaths(StandardLocation.CLASS_OUTPUT, List.of(folder));
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        var units = files.getJavaFileObjectsFromPaths(sources);
        // JShell's pool of tasks is twice as fast, but keeps the records of one unit for the next, and crashes.
        if (COMPILER.getTask(null, files, diagnostics, options, null, units).call()) {
            return "";
        }
        List<String> errors = new ArrayList<>();
        for (var diagnostic : diagnostics.getDiagnostics()) {
            if (diagnostic.getKind() == Diagnostic.Kind.ERROR) {
                errors.add(diagnostic.toString().replace(folder + "/", ""));
            }
        }
        return errors.isEmpty() ? "the compiler failed" : String.join("\n", errors);
    }
}
