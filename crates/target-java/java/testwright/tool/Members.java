package testwright.tool;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.element.VariableElement;
import javax.lang.model.type.DeclaredType;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import testwright.runtime.Kind;

/** Enters the items of the classes under test, and offers the members of each of their types. */
final class Members {
  /** A borrowed class has an item for each method that it inherits, too. */
  private record Member(Element owner, ExecutableElement method) {}

  /** For so many types of one generic class, its members are entered. */
  private static final int MOST_INSTANCES = 5;

  /** A class with more is a table of data, of which the first few stand for all. */
  private static final int MOST_CONSTANTS = 24;

  private final Builder builder;
  private final Calls calls;
  private final List<DeclaredType> expanded = new ArrayList<>();
  private final Map<Member, Integer> items = new LinkedHashMap<>();
  private final Map<Element, Set<String>> instances = new HashMap<>();

  Members(Builder builder) {
    this.builder = builder;
    calls = new Calls(builder);
  }

  static boolean isStatic(Element member) {
    return member.getModifiers().contains(Modifier.STATIC);
  }

  Calls calls() {
    return calls;
  }

  /** Null if nobody wrote it. */
  Integer item(ExecutableElement method) {
    return item(method.getEnclosingElement(), method);
  }

  private Integer item(Element owner, ExecutableElement method) {
    Member declared = new Member(method.getEnclosingElement(), method);
    return items.getOrDefault(new Member(owner, method), items.get(declared));
  }

  void offerContracts() {
    for (DeclaredType type : List.copyOf(expanded)) {
      Map<String, Integer> own = new LinkedHashMap<>();
      items.forEach(
          (member, item) -> {
            if (member.owner().equals(type.asElement())
                && builder.catalog.items.get(item).uncallable == null) {
              own.putIfAbsent(member.method().toString(), item);
            }
          });
      new Contracts(builder, type, own).offer();
    }
  }

  /** Makes an item of each method that somebody wrote. */
  void declare(TypeElement type) {
    String area = builder.names.packageOf(type);
    String owner =
        type.getQualifiedName().toString().substring(area.isEmpty() ? 0 : area.length() + 1);
    List<ExecutableElement> all = executables(type);
    for (ExecutableElement method :
        type.getKind() == ElementKind.ANNOTATION_TYPE ? List.<ExecutableElement>of() : all) {
      Sources.Declaration declared = calls.declaration(method);
      boolean isConstructor = method.getKind() == ElementKind.CONSTRUCTOR;
      String scope = Names.within(builder.names.scope(type), builder.names.ownScope(method));
      if (declared == null || isConstructor && isOnlyThereToForbid(method)) {
        continue;
      }
      Catalog.Item item = new Catalog.Item();
      item.name = owner + "." + (isConstructor ? "new" : method.getSimpleName());
      item.module = area;
      boolean isOverloaded =
          all.stream().filter(it -> it.getSimpleName().equals(method.getSimpleName())).count() > 1;
      item.signature =
          method.getParameters().stream()
              .map(it -> Sources.simple(it.asType().toString()).strip())
              .collect(
                  Collectors.collectingAndThen(
                      Collectors.joining(", ", "(", ")"), it -> isOverloaded ? it : ""));
      item.file = declared.file();
      item.line = declared.line();
      item.endLine = declared.endLine();
      item.isPublic = scope == Names.ANYWHERE;
      if (Names.NOWHERE.equals(scope)) {
        item.uncallable = new Catalog.Reason("private", "a test cannot call it without reflection");
      }
      items.put(new Member(type, method), builder.catalog.items.size());
      builder.catalog.items.add(item);
    }
  }

  /** Offers what needs no instance, and then the members of its plainest type. */
  void start(TypeElement type) {
    if (Names.NOWHERE.equals(builder.names.scope(type))) {
      return;
    }
    offerStatics(type, true);
    Map<Element, TypeMirror> bindings = new HashMap<>();
    boolean isChosen = true;
    for (Element around = type;
        around instanceof TypeElement it;
        around = it.getEnclosingElement()) {
      isChosen &= builder.generics.choose(it.getTypeParameters(), bindings);
    }
    TypeMirror plainest = builder.generics.put(type.asType(), bindings);
    if (isChosen || !Names.NOWHERE.equals(builder.names.scope(plainest))) {
      expand((DeclaredType) plainest, true);
    }
  }

  /** Offers the constructors and the instance members of a type, and of its supertypes. */
  void expand(DeclaredType type, boolean isNeeded) {
    TypeElement element = (TypeElement) type.asElement();
    boolean isRaw = type.getTypeArguments().size() < element.getTypeParameters().size();
    if (!builder.own.contains(element) || isRaw) {
      return;
    }
    Set<String> known = instances.computeIfAbsent(element, it -> new HashSet<>());
    if (!Names.NOWHERE.equals(builder.names.scope(type))) {
      if (known.size() >= MOST_INSTANCES * (isNeeded ? 3 : 1)
          || !known.add(builder.names.spell(type))) {
        return;
      }
      offerConstructors(type);
      expanded.add(type);
      Stream.concat(ElementFilter.methodsIn(executables(element)).stream(), inherited(element))
          .filter(method -> !isStatic(method))
          .forEach(method -> calls.offer(type, method, item(element, method)));
      ElementFilter.fieldsIn(element.getEnclosedElements()).stream()
          .filter(field -> !isStatic(field))
          .forEach(field -> offerField(type, field));
    }
    builder.generics.parents(type).forEach(parent -> expand(parent, isNeeded));
  }

  /** For a class of a library: what makes a value of it. */
  void offerMakers(DeclaredType type) {
    offerConstructors(type);
    offerStatics((TypeElement) type.asElement(), false);
  }

  void explainGaps() {
    Set<Integer> called =
        builder.catalog.functions.stream()
            .filter(it -> !it.isCheck)
            .map(it -> it.item)
            .collect(Collectors.toCollection(HashSet::new));
    builder.catalog.routes.routes().forEach(route -> called.add(route.handler));
    items.forEach(
        (member, position) -> {
          ExecutableElement method = member.method();
          Catalog.Item item = builder.catalog.items.get(position);
          if (called.contains(position)) {
            // A private method may be that of a subcommand.
            item.uncallable = null;
          } else if (item.uncallable == null) {
            boolean isAbstract =
                method.getKind() == ElementKind.CONSTRUCTOR
                    && !canMake((TypeElement) method.getEnclosingElement());
            String why =
                isAbstract
                    ? "only a subclass or a constant calls it"
                    : "a test cannot name its types";
            why = Calls.isMain(method) ? "it starts a whole program" : why;
            item.uncallable = new Catalog.Reason("unsupported", why);
          }
        });
  }

  private void offerConstructors(DeclaredType type) {
    if (canMake((TypeElement) type.asElement())) {
      ElementFilter.constructorsIn(executables((TypeElement) type.asElement()))
          .forEach(constructor -> calls.offer(type, constructor, item(constructor)));
    }
  }

  /** Unless it wants all, only those that give a value of the class itself. */
  private void offerStatics(TypeElement type, boolean wantsAll) {
    DeclaredType raw = (DeclaredType) builder.types.erasure(type.asType());
    for (ExecutableElement method : ElementFilter.methodsIn(type.getEnclosedElements())) {
      boolean isWanted =
          wantsAll
              ? item(method) != null || type.getKind() != ElementKind.ENUM
              : isOf(method.getReturnType(), type);
      if (isStatic(method) && isWanted) {
        calls.offer(raw, method, item(method));
      }
    }
    offerConstants(type, wantsAll);
  }

  void offerConstants(TypeElement type, boolean wantsAll) {
    ElementFilter.fieldsIn(type.getEnclosedElements()).stream()
        .filter(field -> isStatic(field) && field.getModifiers().contains(Modifier.FINAL))
        .filter(field -> field.getKind() == ElementKind.FIELD && field.getConstantValue() == null)
        .filter(
            field ->
                builder.names.ownScope(field) == Names.ANYWHERE
                    || wantsAll && isOf(field.asType(), type))
        .filter(
            field ->
                (wantsAll || isOf(field.asType(), type)) && !builder.elements.isDeprecated(field))
        .limit(MOST_CONSTANTS)
        .forEach(
            field -> {
              String template = builder.names.spell(type) + "." + field.getSimpleName();
              Catalog.Function constant = access(template, field, field.asType());
              constant.form = Catalog.Form.Constant;
              constant.scope = Names.within(constant.scope, builder.names.scope(type));
              if (constant.value >= 0 && !builder.table.get(constant.value).isLiteral) {
                builder.add(constant);
              }
            });
  }

  private void offerField(DeclaredType owner, VariableElement field) {
    // What its package alone can see is a detail that may change, unless the class is mere data.
    boolean isData = ElementFilter.methodsIn(owner.asElement().getEnclosedElements()).isEmpty();
    if (builder.names.ownScope(field) != Names.ANYWHERE
        && (builder.names.scope(owner) == Names.ANYWHERE || !isData)) {
      return;
    }
    TypeMirror type = builder.generics.put(field.asType(), Generics.bindings(owner));
    Catalog.Function getter = access("$0." + field.getSimpleName(), field, type, "self", owner);
    boolean isSeen = getter.value >= 0 && builder.table.get(getter.value).kind != Kind.OPAQUE;
    getter.observer = isSeen ? "Getter" : null;
    getter.isNullable = !isSeen;
    if (builder.add(getter) && !field.getModifiers().contains(Modifier.FINAL)) {
      TypeMirror nothing = builder.types.getNoType(TypeKind.VOID);
      Catalog.Function setter =
          access(getter.template + " = $1", field, nothing, "self", owner, getter.label, type);
      setter.params.get(0).changes = true;
      builder.add(setter);
    }
  }

  private Catalog.Function access(
      String template, VariableElement field, TypeMirror value, Object... parameters) {
    Catalog.Function function = builder.helper(template, value, parameters);
    function.form = Catalog.Form.Call;
    function.label = field.getSimpleName().toString();
    function.scope = Names.within(function.scope, builder.names.ownScope(field));
    return function;
  }

  /**
   * The public methods that a public class has from a hidden one, through which users call them.
   */
  private Stream<ExecutableElement> inherited(TypeElement type) {
    List<ExecutableElement> found = new ArrayList<>();
    if (builder.names.scope(type) == Names.ANYWHERE
        && builder.types.asElement(type.getSuperclass()) instanceof TypeElement parent
        && builder.names.scope(parent) != Names.ANYWHERE) {
      found.addAll(ElementFilter.methodsIn(builder.elements.getAllMembers(type)));
    }
    return found.stream()
        .filter(
            method ->
                builder.names.scope((TypeElement) method.getEnclosingElement()) != Names.ANYWHERE)
        .filter(method -> builder.names.ownScope(method) == Names.ANYWHERE);
  }

  private boolean isOf(TypeMirror value, TypeElement type) {
    return builder.generics.as(value, type) != null;
  }

  private static boolean canMake(TypeElement type) {
    return type.getKind() != ElementKind.ENUM && !type.getModifiers().contains(Modifier.ABSTRACT);
  }

  private static boolean isOnlyThereToForbid(ExecutableElement constructor) {
    return constructor.getParameters().isEmpty()
        && constructor.getModifiers().contains(Modifier.PRIVATE);
  }

  private List<ExecutableElement> executables(TypeElement type) {
    return builder.isBorrowed(type)
        ? Borrowed.executables(builder, type)
        : type.getEnclosedElements().stream()
            .filter(ExecutableElement.class::isInstance)
            .map(ExecutableElement.class::cast)
            .toList();
  }
}
