package testwright.tool;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import javax.lang.model.type.TypeMirror;
import testwright.runtime.Kind;

/** All that can be called in a module. `src/catalog.rs` reads it, and explains its fields. */
final class Catalog {
  enum Form {
    Call,
    Pure,
    Lambda,
    Constant,
    Conversion
  }

  record Reason(String code, String detail) {}

  record Constant(String name, String binaryName) {}

  record Routes(List<Route> routes, List<Integer> senders) {}

  record Limit(String member, String value, boolean isAllowed, String words) {}

  static final class Route {
    String method;
    String path;
    int handler;
    List<Integer> builders = new ArrayList<>();
    Object body;
    List<String> query = new ArrayList<>();
    List<String> headers = new ArrayList<>();
    Map<String, List<String>> choices = new TreeMap<>();
    List<Limit> limits = new ArrayList<>();
  }

  static final class Item {
    String name;
    String module;
    String signature;
    String file;
    long line;
    long endLine;
    boolean isPublic;
    Reason uncallable;
  }

  static final class Type {
    String name;
    Kind kind;
    int bits;
    boolean isBoxed;
    int element;
    int key;
    List<String> constants = List.of();
    String wording;
    String noun;
    String sharing = "Never";
    boolean isLiteral;
    List<Integer> supertypes = new ArrayList<>();
    transient TypeMirror mirror;
    transient String binaryName = "";
  }

  static final class Param {
    String name;
    int ty;
    boolean changes;
    boolean isNullable;
    boolean spreads;
    boolean spreadsNothing;
    String declared;
    List<Integer> castFor = new ArrayList<>();
    boolean castsNull;
    transient TypeMirror mirror;

    /** What the other overloads take in its place. */
    transient List<TypeMirror> rivals = List.of();
  }

  static final class Function {
    Integer item;
    String template;
    String exact;
    boolean infers;
    String whenEmpty;
    String label = "";
    Form form = Form.Call;
    List<Param> params = new ArrayList<>();
    int value;
    boolean raises;
    boolean isNullable;
    boolean chains;
    boolean endsLines;
    boolean keepsThreadState;
    boolean dispatches;
    boolean isNamedByLabel;
    boolean isRouter;
    boolean verifies;
    String scope;
    String observer;
    String role;
    int cost = 1;
    List<String> checked = new ArrayList<>();
    List<String> allows = new ArrayList<>();
    List<String> mentions = List.of();
    Map<String, String> members = new TreeMap<>();

    /** The statements that the harness runs in place of its template, with the same holes. */
    transient String thunk;

    /** The package of its thunk, if that matters although any test may call it. */
    transient String home;

    /** Its template names a support although it calls an item. */
    transient boolean needsSupports;

    /** It only checks a contract of its item. */
    transient boolean isCheck;

    transient boolean isCommand;
    transient boolean givesNull;
    transient List<String> documented = new ArrayList<>();
    transient List<String> tolerated = new ArrayList<>();
  }

  final List<Item> items = new ArrayList<>();
  final List<Type> types = new ArrayList<>();
  final List<Function> functions = new ArrayList<>();
  final List<Constant> errors = new ArrayList<>();
  final Map<String, String> supports = new TreeMap<>();
  final Map<String, String> imports = new TreeMap<>();
  final Map<String, String> standard = new TreeMap<>();
  final Map<String, String> packages = new TreeMap<>();
  final List<Dictionary> dictionaries = new ArrayList<>();
  final List<String> patterns = new ArrayList<>();
  final Routes routes = new Routes(new ArrayList<>(), new ArrayList<>());
  boolean comparesJson;
  boolean borrowsHelpers;
}
