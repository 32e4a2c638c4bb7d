package testwright.tool;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import javax.lang.model.element.TypeElement;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Reads which of the project's interceptors its {@code WebMvcConfigurer}s add, and for which paths.
 */
final class Interceptors {
  record Entry(TypeElement type, List<String> included, List<String> excluded) {
    /** The expression for it, given that for its bean. */
    String spell(Builder builder, String bean) {
      if (included.isEmpty() && excluded.isEmpty()) {
        return bean;
      }
      return "new %s(%s, %s%s)"
          .formatted(
              builder.names.spell("org.springframework.web.servlet.handler.MappedInterceptor"),
              array(included.isEmpty() ? List.of("/**") : included),
              excluded.isEmpty() ? "" : array(excluded) + ", ",
              bean);
    }
  }

  private Interceptors() {}

  static List<Entry> of(Builder builder, Beans beans) {
    List<Entry> entries = new ArrayList<>();
    beans.all.stream()
        .flatMap(it -> builder.module.classes.find(beans.internalName(it)).methods.stream())
        .filter(method -> method.name.equals("addInterceptors"))
        .forEach(method -> read(builder, method, entries));
    return entries.stream().filter(it -> builder.own.contains(it.type())).toList();
  }

  private static void read(Builder builder, MethodNode method, List<Entry> entries) {
    List<String> texts = new ArrayList<>();
    Entry entry = new Entry(null, new ArrayList<>(), new ArrayList<>());
    for (AbstractInsnNode step : method.instructions) {
      if (step instanceof LdcInsnNode loaded && loaded.cst instanceof String text) {
        texts.add(text);
      } else if (step instanceof MethodInsnNode call
          && call.owner.matches(".*/InterceptorRegist.*")) {
        if (call.name.equals("addInterceptor")) {
          entry =
              new Entry(
                  builder.find(givenBy(Code.before(step))), new ArrayList<>(), new ArrayList<>());
          entries.add(entry);
        } else if (call.name.endsWith("PathPatterns")) {
          (call.name.startsWith("add") ? entry.included() : entry.excluded()).addAll(texts);
        }
        texts.clear();
      }
    }
  }

  /** The class of what a step leaves on the stack, as far as the step says. */
  private static String givenBy(AbstractInsnNode step) {
    if (step instanceof MethodInsnNode call) {
      return call.name.equals("<init>")
          ? call.owner
          : Type.getReturnType(call.desc).getInternalName();
    }
    return step instanceof FieldInsnNode field ? Type.getType(field.desc).getInternalName() : "";
  }

  private static String array(List<String> paths) {
    return paths.stream().collect(Collectors.joining("\", \"", "new String[] {\"", "\"}"));
  }
}
