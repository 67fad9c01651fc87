package transglot;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;

/** One thing that a driver can do, found from a description: `KIND CLASS MEMBER [bare]`. */
public final class Entry {
    /** Tells a method or constructor from its overloads. */
    @Retention(RetentionPolicy.RUNTIME)
    public @interface Mark {
        int value();
    }

    private static final int MOST_ITEMS = 6000;

    /** Of the arguments of a call, among which a receiver comes first. */
    final List<Type> types = new ArrayList<>();

    private final String kind;
    private final Class<?> owner;
    private Executable code;
    private Field field;
    private final boolean hasReceiver;

    Entry(String description, ClassLoader loader) throws ReflectiveOperationException {
        String[] words = description.split(" ");
        kind = words[0];
        owner = Class.forName(words[1], true, loader);
        if (kind.equals("get") || kind.equals("set")) {
            field = owner.getDeclaredField(words[2]);
            field.setAccessible(true);
            hasReceiver = !Modifier.isStatic(field.getModifiers());
            types.addAll(kind.equals("set") ? List.of(field.getGenericType()) : List.of());
        } else {
            code = find(words[2]);
            code.setAccessible(true);
            hasReceiver = code instanceof Method && !Modifier.isStatic(code.getModifiers()) && !kind.equals("lone");
            types.addAll(Arrays.asList(code.getGenericParameterTypes()));
        }
        if (hasReceiver) {
            types.add(0, owner);
        }
    }

    private Executable find(String member) throws NoSuchMethodException {
        List<Executable> all = new ArrayList<>(Arrays.asList(owner.getDeclaredConstructors()));
        all.addAll(Arrays.asList(owner.getDeclaredMethods()));
        for (Executable each : all) {
            Mark mark = each.getAnnotation(Mark.class);
            boolean isMeant = switch (kind) {
                case "new" -> each instanceof Constructor && isImplicit(each);
                case "named" -> each.getName().equals(member);
                default -> mark != null && mark.value() == Integer.parseInt(member);
            };
            if (isMeant && !each.isSynthetic()) {
                return each;
            }
        }
        throw new NoSuchMethodException(member);
    }

    private boolean isImplicit(Executable constructor) {
        List<Class<?>> components = new ArrayList<>();
        if (owner.isRecord()) {
            for (var component : owner.getRecordComponents()) {
                components.add(component.getType());
            }
        }
        return components.equals(Arrays.asList(constructor.getParameterTypes()));
    }

    Object invoke(Object[] arguments) throws ReflectiveOperationException {
        Object receiver = hasReceiver ? arguments[0] : null;
        Object[] rest = Arrays.copyOfRange(arguments, hasReceiver ? 1 : 0, arguments.length);
        if (kind.equals("set")) {
            field.set(receiver, rest[0]);
            return null;
        }
        if (kind.equals("lone")) {
            Constructor<?> constructor = owner.getDeclaredConstructor();
            constructor.setAccessible(true);
            receiver = constructor.newInstance();
        }
        if (code instanceof Method method) {
            Object result = method.invoke(receiver, rest);
            return method.getReturnType() == Iterator.class && result != null ? drain((Iterator<?>) result) : result;
        }
        return code instanceof Constructor<?> constructor ? constructor.newInstance(rest) : field.get(receiver);
    }

    private static List<Object> drain(Iterator<?> iterator) {
        List<Object> items = new ArrayList<>();
        while (items.size() < MOST_ITEMS && iterator.hasNext()) {
            items.add(iterator.next());
        }
        return items;
    }
}
