package testwright.tool;

import java.util.List;
import java.util.Map;

/**
 * How one harness departs from the catalog.
 *
 * @param added the functions that follow the catalog's
 * @param supports all that templates may name, and likewise the imports
 * @param changed for each function, a bit for each argument that it may change
 * @param leftOut the jars that the harness does without
 * @param modes lines for the runtime's table
 */
record Amendments(
    List<Catalog.Function> added,
    Map<String, String> supports,
    Map<String, String> imports,
    List<Long> changed,
    List<String> leftOut,
    List<String> modes) {

  Catalog applyTo(Catalog found) {
    Catalog whole = new Catalog();
    whole.types.addAll(found.types);
    whole.errors.addAll(found.errors);
    whole.functions.addAll(found.functions);
    added.forEach(function -> function.documented.add(Exception.class.getName()));
    whole.functions.addAll(added);
    whole.supports.putAll(supports);
    whole.imports.putAll(imports);
    return whole;
  }
}
