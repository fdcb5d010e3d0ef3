<?xml version='1.0' encoding='utf-8'?>
<TS version="2.1" language="zh_CN">
<context>
<name>Boxwright</name>
<message numerus="yes">
<source>Both sides changed {count:,} images</source>
<translation>
<numerusform>双方都更改了 {count:,} 张图片</numerusform>
</translation>
</message>
<message>
<source>before a bulk change</source>
<translation>批量更改前</translation>
</message>
<message>
<source>{path} is open in another program, or is protected. Close it there and try again.</source>
<translation>{path} 已在其他程序中打开，或受到保护。请在那里关闭后重试。</translation>
</message>
<message>
<source>The computer ran out of memory. Close other programs and try again.</source>
<translation>电脑内存不足。请关闭其他程序后重试。</translation>
</message>
<message>
<source>“{value}” is not a duration like 15min, of whole seconds, in s, min, h or d.</source>
<translation>“{value}”不是形如 15min 的时长（整秒，单位为 s、min、h 或 d）。</translation>
</message>
<message>
<source>“{value}” is not a length like 0.5 um, in um, mm, cm or m.</source>
<translation>“{value}”不是形如 0.5 um 的长度（单位为 um、mm、cm 或 m）。</translation>
</message>
<message>
<source>“{value}” is not a time like 2026-05-03 14:30.</source>
<translation>“{value}”不是形如 2026-05-03 14:30 的时间。</translation>
</message>
<message>
<source>{path} has changed or gone since it was counted.</source>
<translation>{path} 在计数后已被更改或已不存在。</translation>
</message>
<message numerus="yes">
<source>Not imported: {count:,} annotations of images that the file does not list.</source>
<translation>
<numerusform>未导入：{count:,} 条标注所属的图片不在文件的图片列表中。</numerusform>
</translation>
</message>
<message>
<source>An annotation has neither a box of four numbers nor a polygon.</source>
<translation>有一条标注既没有由四个数字组成的框，也没有多边形。</translation>
</message>
<message>
<source>{name} is not for object detection, and was skipped.</source>
<translation>{name} 不是目标检测的标注，已跳过。</translation>
</message>
<message>
<source>two images have the same id, so their boxes cannot be told apart.</source>
<translation>有两张图片的 id 相同，无法区分它们的框。</translation>
</message>
<message>
<source>two categories have the same id.</source>
<translation>有两个类别的 id 相同。</translation>
</message>
<message>
<source>category {category_id} is used, but not listed.</source>
<translation>用到了类别 {category_id}，但类别列表中没有它。</translation>
</message>
<message>
<source>{first} and {second} hold the same names in different orders.</source>
<translation>{first} 和 {second} 中的名称相同，但顺序不同。</translation>
</message>
<message>
<source>class {number} has no name in {naming}, which lists {count} (counted from 0). labelImg rewrites classes.txt when it starts with other classes. Restore the whole list, in its first order.</source>
<translation>类别 {number} 在 {naming} 中没有名称，该文件只列出 {count} 个（从 0 起算）。labelImg 以其他类别启动时会改写 classes.txt。请按原顺序恢复完整的列表。</translation>
</message>
<message>
<source>{value:g} is not a class number.</source>
<translation>{value:g} 不是类别编号。</translation>
</message>
<message>
<source>No list names the classes, so they are called class 0, class 1 and so on.</source>
<translation>没有给出类别名称的列表，因此类别依次称为 class 0、class 1 等。</translation>
</message>
<message>
<source>Numbers only</source>
<translation>只用编号</translation>
</message>
<message>
<source>Each folder followed its nearest list. Check the classes.</source>
<translation>每个文件夹采用了离它最近的列表。请核对类别。</translation>
</message>
<message>
<source>{best} and {other} list different classes.</source>
<translation>{best} 和 {other} 列出的类别不同。</translation>
</message>
<message>
<source>Not used: its names differ from those in {best}.</source>
<translation>未使用：其中的名称与 {best} 中的不同。</translation>
</message>
<message>
<source>Each folder's nearest list</source>
<translation>各文件夹就近的列表</translation>
</message>
<message numerus="yes">
<source>Not imported: {count:,} annotations without an area ({kinds}).</source>
<translation>
<numerusform>未导入：{count:,} 个没有面积的标注（{kinds}）。</numerusform>
</translation>
</message>
<message>
<source>One of its {total:,} images was left out: {cause}</source>
<translation>其中的 {total:,} 张图片有一张已略去：{cause}</translation>
</message>
<message>
<source>Not imported: {cause}</source>
<translation>未导入：{cause}</translation>
</message>
<message numerus="yes">
<source>{count:,} more images were not found.</source>
<translation>
<numerusform>另有 {count:,} 张图片找不到。</numerusform>
</translation>
</message>
<message>
<source>the image {reference} was not found. {namesake} has its name, but may be another picture.</source>
<translation>找不到图片 {reference}。{namesake} 与它同名，但可能是另一张图片。</translation>
</message>
<message>
<source>no image is named {name}. The names must match exactly, and these do in part: {similar}.</source>
<translation>没有名为 {name} 的图片。名称必须完全一致，以下名称只有部分一致：{similar}。</translation>
</message>
<message>
<source>the image {reference} was not found.</source>
<translation>找不到图片 {reference}。</translation>
</message>
<message>
<source>{reference} could be {best} or {second}.</source>
<translation>{reference} 可能是 {best}，也可能是 {second}。</translation>
</message>
<message>
<source>it defines XML entities, which no label file needs.</source>
<translation>其中定义了 XML 实体，标注文件不需要这些。</translation>
</message>
<message>
<source>it is over the limit of 1 GB for a label file. Split it.</source>
<translation>超过了标注文件 1 GB 的上限。请拆分它。</translation>
</message>
<message>
<source>it is not well-formed XML: {error}.</source>
<translation>XML 格式不正确：{error}。</translation>
</message>
<message>
<source>it cannot be read: {strerror}.</source>
<translation>无法读取：{strerror}。</translation>
</message>
<message>
<source>this is not UTF-8 text. Save the file as UTF-8.</source>
<translation>这不是 UTF-8 文本。请将文件另存为 UTF-8。</translation>
</message>
<message>
<source>Not read: it is not clear that the numbers in {names} are boxes, or in which layout.</source>
<translation>未读取：无法确定 {names} 中的数字是不是框，或按什么顺序排列。</translation>
</message>
<message>
<source>Most of this set's boxes do not fit their images, which may have been resized.</source>
<translation>此数据集的大多数框与图片不符，图片可能被缩放过。</translation>
</message>
<message>
<source>The numbers in {names} were read as fractions of the image size, not pixels.</source>
<translation>{names} 中的数字已按图片尺寸的比例读取，而不是像素。</translation>
</message>
<message>
<source>{name} is in an unknown layout.</source>
<translation>无法识别 {name} 的数据排列方式。</translation>
</message>
<message>
<source>No boxes</source>
<translation>没有框</translation>
</message>
<message>
<source>Left, top, right, bottom</source>
<translation>左、上、右、下</translation>
</message>
<message>
<source>Left, top, width, height</source>
<translation>左、上、宽、高</translation>
</message>
<message>
<source>Centre, width, height</source>
<translation>中心、宽、高</translation>
</message>
<message>
<source>The four numbers of a box in {name} can be read in several ways.</source>
<translation>{name} 中每个框的四个数字有多种读法。</translation>
</message>
<message>
<source>The boxes in {name} do not fit their images in the usual layout.</source>
<translation>按通常的读法，{name} 中的框与图片不符。</translation>
</message>
<message>
<source>Not used</source>
<translation>不使用</translation>
</message>
<message>
<source>Image</source>
<translation>图片</translation>
</message>
<message>
<source>Class</source>
<translation>类别</translation>
</message>
<message>
<source>Left</source>
<translation>左</translation>
</message>
<message>
<source>Top</source>
<translation>上</translation>
</message>
<message>
<source>Right</source>
<translation>右</translation>
</message>
<message>
<source>Bottom</source>
<translation>下</translation>
</message>
<message>
<source>Centre x</source>
<translation>中心 x</translation>
</message>
<message>
<source>Centre y</source>
<translation>中心 y</translation>
</message>
<message>
<source>Box width</source>
<translation>框宽度</translation>
</message>
<message>
<source>Box height</source>
<translation>框高度</translation>
</message>
<message>
<source>Whole box</source>
<translation>整个框</translation>
</message>
<message>
<source>Image width</source>
<translation>图片宽度</translation>
</message>
<message>
<source>Image height</source>
<translation>图片高度</translation>
</message>
<message>
<source>Split</source>
<translation>划分</translation>
</message>
<message>
<source>Crowd</source>
<translation>群体</translation>
</message>
<message>
<source>Score</source>
<translation>分数</translation>
</message>
<message>
<source>Listing files</source>
<translation>正在列出文件</translation>
</message>
<message numerus="yes">
<source>{count:,} images are listed in two splits. They will be split anew.</source>
<translation>
<numerusform>{count:,} 张图片同时列在两个划分中，将重新划分。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>{count:,} images are listed in two splits, and get that of their folder.</source>
<translation>
<numerusform>{count:,} 张图片同时列在两个划分中，以所在文件夹的划分为准。</numerusform>
</translation>
</message>
<message>
<source>an outline has {count} coordinates, which are not x, y pairs.</source>
<translation>一个轮廓有 {count} 个坐标值，无法组成 x、y 对。</translation>
</message>
<message>
<source>line {line}: {cause}</source>
<translation>第 {line} 行：{cause}</translation>
</message>
<message>
<source>for {what}, “{found}” is not a number.</source>
<translation>{what} 的值“{found}”不是数字。</translation>
</message>
<message>
<source>{what} is blank.</source>
<translation>{what} 的值为空。</translation>
</message>
<message>
<source>a box</source>
<translation>框</translation>
</message>
<message>
<source>Reading labels</source>
<translation>正在读取标注</translation>
</message>
<message>
<source>it holds video tracks without their frames. Export it with the images.</source>
<translation>其中只有视频轨迹，没有对应的帧。请连同图片一起导出。</translation>
</message>
<message>
<source>it is in no label format that Boxwright knows.</source>
<translation>它不是 Boxwright 认识的标注格式。</translation>
</message>
<message numerus="yes">
<source>{count:,} regions that the dataset marks to be ignored were left out.</source>
<translation>
<numerusform>已略去数据集标为忽略的 {count:,} 个区域。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>Not read: {count:,} more files like those ({names}).</source>
<translation>
<numerusform>未读取：另有 {count:,} 个类似的文件（{names}）。</numerusform>
</translation>
</message>
<message>
<source>it is empty.</source>
<translation>文件为空。</translation>
</message>
<message>
<source>it contains null characters, so it is not a text file.</source>
<translation>其中含有空字符，不是文本文件。</translation>
</message>
<message>
<source>it does not begin with a JSON object or array.</source>
<translation>其开头不是 JSON 对象或数组。</translation>
</message>
<message>
<source>The boxes in {names} have scores, so they may be a detector's output. They were read as labels: check them before you train.</source>
<translation>{names} 中的框带有分数，可能是检测器的输出。它们已作为标注读入，请在训练前核对。</translation>
</message>
<message>
<source>Not read: {cause}</source>
<translation>未读取：{cause}</translation>
</message>
<message numerus="yes">
<source>{count:,} pictures are in formats that Boxwright does not read ({kinds}): {names}. Save them as JPEG or PNG.</source>
<translation>
<numerusform>{count:,} 张图片的格式 Boxwright 无法读取（{kinds}）：{names}。请另存为 JPEG 或 PNG。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>{count:,} files have no known image or video extension, and were not read: {names}.</source>
<translation>
<numerusform>{count:,} 个文件的扩展名不是已知的图片或视频类型，未读取：{names}。</numerusform>
</translation>
</message>
<message>
<source>The folder {name} cannot be read, so its files were left out: {cause}.</source>
<translation>无法读取文件夹 {name}，其中的文件已略过：{cause}。</translation>
</message>
<message>
<source>a DOTA row needs eight numbers and a class.</source>
<translation>DOTA 的每行需要八个数字和一个类别。</translation>
</message>
<message>
<source>{path} does not exist.</source>
<translation>{path} 不存在。</translation>
</message>
<message>
<source>{path} is over {limit} MB.</source>
<translation>{path} 超过 {limit} MB。</translation>
</message>
<message>
<source>{path} is not UTF-8. Save it as “CSV UTF-8” or as XLSX.</source>
<translation>{path} 不是 UTF-8 编码。请另存为“CSV UTF-8”或 XLSX。</translation>
</message>
<message>
<source>{path} is not a table: {error}</source>
<translation>{path} 不是表格：{error}</translation>
</message>
<message>
<source>an image has {boxes} boxes but {classes} classes.</source>
<translation>有一张图片有 {boxes} 个框，却有 {classes} 个类别。</translation>
</message>
<message>
<source>its objects have no `bbox`.</source>
<translation>其中的目标没有 `bbox`。</translation>
</message>
<message>
<source>each box needs four corners and a class, with commas.</source>
<translation>每个框需要四个角点坐标和一个类别，以逗号分隔。</translation>
</message>
<message>
<source>a KITTI row needs a class and 14 numbers.</source>
<translation>KITTI 的每行需要一个类别和 14 个数字。</translation>
</message>
<message>
<source>it holds no regions.</source>
<translation>其中没有标注区域。</translation>
</message>
<message>
<source>It has several annotations that differ. The last was read.</source>
<translation>它有几份不同的标注，已读取最后一份。</translation>
</message>
<message>
<source>its embedded image is damaged.</source>
<translation>内嵌的图片已损坏。</translation>
</message>
<message numerus="yes">
<source>Not imported: {count:,} frames that were not found.</source>
<translation>
<numerusform>未导入：{count:,} 帧找不到。</numerusform>
</translation>
</message>
<message>
<source>a MOT row needs a frame, a track and four numbers.</source>
<translation>MOT 的每行需要帧号、轨迹编号和四个数字。</translation>
</message>
<message>
<source>it labels the frames of a clip, and no folder of them was found.</source>
<translation>它标注的是一段视频的帧，但找不到存放这些帧的文件夹。</translation>
</message>
<message>
<source>class {number:g} is used, but not listed.</source>
<translation>用到了类别 {number:g}，但类别列表中没有它。</translation>
</message>
<message>
<source>a row of `{kind}` needs {expected} coordinates, but has {count}.</source>
<translation>`{kind}` 的每行需要 {expected} 个坐标值，但此行有 {count} 个。</translation>
</message>
<message>
<source>{name} has no boxes or outlines.</source>
<translation>{name} 中没有框或轮廓。</translation>
</message>
<message>
<source>A row was left out: {cause}</source>
<translation>已略过一行：{cause}</translation>
</message>
<message>
<source>a row needs a class and four numbers.</source>
<translation>每行需要一个类别和四个数字。</translation>
</message>
<message>
<source>A spreadsheet cannot hold more than {limit:,} columns.</source>
<translation>电子表格最多只能有 {limit:,} 列。</translation>
</message>
<message>
<source>It has masks, which were not read.</source>
<translation>其中有掩膜，未读取。</translation>
</message>
<message>
<source>{column} “{cell}” may or may not have a thousands separator. Save the numbers without one.</source>
<translation>无法确定 {column}“{cell}”是否带千位分隔符。请去掉分隔符后保存。</translation>
</message>
<message>
<source>“{cell}” is not four numbers for each box.</source>
<translation>“{cell}”不符合每个框四个数字的格式。</translation>
</message>
<message>
<source>The table gives its classes as ids, and no file names them.</source>
<translation>表格中的类别是 id，但没有文件给出它们的名称。</translation>
</message>
<message>
<source>no column was found for {roles}.</source>
<translation>找不到以下内容对应的列：{roles}。</translation>
</message>
<message>
<source>No table has the {count} columns that were given.</source>
<translation>没有表格的列数与指定的 {count} 列相符。</translation>
</message>
<message>
<source>{name} has no column of classes, so its boxes are called “{default}”.</source>
<translation>{name} 没有类别列，因此其中的框都称为“{default}”。</translation>
</message>
<message>
<source>It has a header, but no rows.</source>
<translation>其中只有表头，没有数据行。</translation>
</message>
<message>
<source>A row was left out, at {cause}</source>
<translation>已略去一行，位于{cause}</translation>
</message>
<message>
<source>A row names the class {name}, but gives no box.</source>
<translation>有一行写了类别 {name}，但没有给出框。</translation>
</message>
<message>
<source>the row names no image.</source>
<translation>这一行没有图片名。</translation>
</message>
<message>
<source>the row has more cells than the header. Quote any that hold a separator.</source>
<translation>这一行的单元格比表头多。含分隔符的单元格请加引号。</translation>
</message>
<message>
<source>column {number}</source>
<translation>第 {number} 列</translation>
</message>
<message>
<source>`all_points_x` and `all_points_y` differ in length</source>
<translation>`all_points_x` 与 `all_points_y` 的长度不同</translation>
</message>
<message>
<source>The classes in {name} are from its attribute “{key}”, not from {others}.</source>
<translation>{name} 中的类别取自属性“{key}”，而不是 {others}。</translation>
</message>
<message>
<source>a VisDrone row needs eight whole numbers.</source>
<translation>VisDrone 的每行需要八个整数。</translation>
</message>
<message>
<source>An object of the class {name} has no box.</source>
<translation>类别 {name} 的一个目标没有框。</translation>
</message>
<message>
<source>its boxes are not inside &lt;object&gt; elements.</source>
<translation>其中的框不在 &lt;object&gt; 元素内。</translation>
</message>
<message>
<source>a WIDER FACE row needs ten numbers.</source>
<translation>WIDER FACE 的每行需要十个数字。</translation>
</message>
<message>
<source>{value:g} looks like pixels, but YOLO coordinates are 0 to 1.</source>
<translation>{value:g} 看起来是像素值，而 YOLO 的坐标应在 0 到 1 之间。</translation>
</message>
<message>
<source>The YOLO rows have more than five columns.</source>
<translation>YOLO 标注行多于五列。</translation>
</message>
<message>
<source>A number was ignored: {cause}</source>
<translation>已忽略一个数字：{cause}</translation>
</message>
<message>
<source>Its `{split}` images, {place}, were not found.</source>
<translation>找不到其中 `{split}` 的图片（{place}）。</translation>
</message>
<message>
<source>`names` must be a list of names, or a map from numbers to names.</source>
<translation>`names` 必须是名称列表，或从编号到名称的映射。</translation>
</message>
<message>
<source>it is over the limit of 4 MB for a YAML file.</source>
<translation>超过了 YAML 文件 4 MB 的上限。</translation>
</message>
<message>
<source>it has no `names`, so it does not describe a YOLO dataset.</source>
<translation>其中没有 `names`，不是 YOLO 数据集的描述文件。</translation>
</message>
<message>
<source>it is not valid YAML: {error}</source>
<translation>不是有效的 YAML：{error}</translation>
</message>
<message>
<source>Not part of the box</source>
<translation>与框无关</translation>
</message>
<message>
<source>An outline</source>
<translation>轮廓</translation>
</message>
<message>
<source>A turn in degrees</source>
<translation>旋转角（度）</translation>
</message>
<message>
<source>A turn in radians</source>
<translation>旋转角（弧度）</translation>
</message>
<message>
<source>The YOLO rows have a sixth column, which looks like an angle.</source>
<translation>YOLO 标注行有第六列，看起来是角度。</translation>
</message>
<message>
<source>The YOLO rows have a sixth column: an id or an angle.</source>
<translation>YOLO 标注行有第六列，可能是 id 或角度。</translation>
</message>
<message>
<source>The YOLO rows have a score and a track's id after the box.</source>
<translation>YOLO 标注行在框之后还有分数和轨迹 id。</translation>
</message>
<message>
<source>The YOLO rows have a sixth column, such as a track's id.</source>
<translation>YOLO 标注行有第六列，可能是轨迹 id 之类。</translation>
</message>
<message>
<source>The YOLO rows have keypoints after the box.</source>
<translation>YOLO 标注行在框之后还有关键点。</translation>
</message>
<message>
<source>The YOLO rows have points after the box.</source>
<translation>YOLO 标注行在框之后还有一些点。</translation>
</message>
<message>
<source>The YOLO rows have extra columns that are not coordinates.</source>
<translation>YOLO 标注行有多余的列，其中的值不是坐标。</translation>
</message>
<message>
<source>For stock YOLOv5, add this line to data.yaml:</source>
<translation>若使用原版 YOLOv5，请在 data.yaml 中添加这一行：</translation>
</message>
<message>
<source>No photo has been counted yet.</source>
<translation>还没有照片完成计数。</translation>
</message>
<message>
<source>{path} has no column “{column}” of groups.</source>
<translation>{path} 没有名为“{column}”的分组列。</translation>
</message>
<message>
<source>“{pattern}” needs parentheses around the group.</source>
<translation>“{pattern}”需要用括号括起分组部分。</translation>
</message>
<message>
<source>No column of {path} holds names of these images. Only the active sheet is read.</source>
<translation>{path} 中没有包含这些图像名称的列。只会读取当前工作表。</translation>
</message>
<message>
<source>“{pattern}” matches no file name, such as {name}.</source>
<translation>“{pattern}”不匹配任何文件名，例如 {name}。</translation>
</message>
<message>
<source>“{pattern}” is not a regular expression: {error}.</source>
<translation>“{pattern}”不是正则表达式：{error}。</translation>
</message>
<message>
<source>{path} puts {image} in several groups: {groups}. Give each file's subfolder.</source>
<translation>{path} 把 {image} 分到了多个组：{groups}。请写明每个文件的子文件夹。</translation>
</message>
<message>
<source>(no group)</source>
<translation>（无分组）</translation>
</message>
<message>
<source>Counts by minute</source>
<translation>按分钟计数</translation>
</message>
<message>
<source>Counts by hour</source>
<translation>按小时计数</translation>
</message>
<message>
<source>Counts by day</source>
<translation>按天计数</translation>
</message>
<message>
<source>Counts by week</source>
<translation>按周计数</translation>
</message>
<message>
<source>Counts by month</source>
<translation>按月计数</translation>
</message>
<message>
<source>Counts by year</source>
<translation>按年计数</translation>
</message>
<message>
<source>Counts by time of day</source>
<translation>按一天中的时段计数</translation>
</message>
<message>
<source>Photos by their number of objects</source>
<translation>按目标数量统计照片</translation>
</message>
<message>
<source>Measuring</source>
<translation>正在测量</translation>
</message>
<message>
<source>left to right</source>
<translation>从左到右</translation>
</message>
<message>
<source>right to left</source>
<translation>从右到左</translation>
</message>
<message>
<source>top to bottom</source>
<translation>从上到下</translation>
</message>
<message>
<source>bottom to top</source>
<translation>从下到上</translation>
</message>
<message>
<source>Line {number}</source>
<translation>计数线 {number}</translation>
</message>
<message>
<source>Zone {number}</source>
<translation>区域 {number}</translation>
</message>
<message>
<source>{name} is {size}, so the lines and zones were scaled to it from {layout_size}.</source>
<translation>{name} 的尺寸为 {size}，因此线和区域已从 {layout_size} 缩放到该尺寸。</translation>
</message>
<message>
<source>{name} covers nothing of the picture. Give it in pixels: the picture is {width}×{height}.</source>
<translation>{name} 不在画面内。请以像素为单位指定：画面大小为 {width}×{height}。</translation>
</message>
<message>
<source>{first} and {second} overlap in time, so the clips do not share a timeline. If one is a copy, the totals count its objects twice.</source>
<translation>{first} 和 {second} 在时间上重叠，因此这些片段不共用时间轴。如果其中一个是副本，总数会把其中的对象计算两次。</translation>
</message>
<message>
<source>The clips span {duration}, or over {limit:,} intervals. Choose a longer one.</source>
<translation>这些片段跨越 {duration}，超过 {limit:,} 个时段。请选择更长的时段。</translation>
</message>
<message>
<source>entered</source>
<translation>进入</translation>
</message>
<message>
<source>appeared</source>
<translation>出现</translation>
</message>
<message>
<source>Whole picture</source>
<translation>整个画面</translation>
</message>
<message>
<source>{count:,} entered</source>
<translation>进入 {count:,} 次</translation>
</message>
<message>
<source>{name} was counted at a low frame rate ({rate:.3g} a second). Counts can be wrong where objects move more than half their spacing between frames, or show in only two or three frames.</source>
<translation>{name} 计数时的帧率较低（每秒 {rate:.3g} 帧）。若目标在两帧之间的移动超过其间距的一半，或只出现在两三帧中，计数可能有误。</translation>
</message>
<message>
<source>The camera moves in {name}. Lines and zones were kept on the ground that they cover in the first frame.</source>
<translation>{name} 中摄像头有移动。线和区域固定在它们在第一帧中覆盖的地面上。</translation>
</message>
<message>
<source>The whole view moves on in {name}, as on a belt or a vehicle. Lines and zones were kept in place in the picture, so whatever passes them is counted.</source>
<translation>{name} 中整个画面持续移动，如传送带或车载镜头。线和区域在画面中保持不动，经过它们的目标都会被计数。</translation>
</message>
<message>
<source>Looking at the images</source>
<translation>正在查看图片</translation>
</message>
<message>
<source>{path} cannot be read.</source>
<translation>无法读取 {path}。</translation>
</message>
<message>
<source>Learned while labelling</source>
<translation>边标注边学习</translation>
</message>
<message>
<source>Learning from your labels</source>
<translation>正在从您的标注中学习</translation>
</message>
<message>
<source>This order takes at most {limit:,} boxes, and there are {count:,}. Filter them.</source>
<translation>此排序最多处理 {limit:,} 个框，而现在有 {count:,} 个。请先筛选。</translation>
</message>
<message>
<source>Comparing boxes</source>
<translation>正在比较框</translation>
</message>
<message>
<source>“{run}” stays in use, as it does better on the same images.</source>
<translation>继续使用“{run}”，因为它在相同的图片上表现更好。</translation>
</message>
<message>
<source>“{run}” stays in use.</source>
<translation>继续使用“{run}”。</translation>
</message>
<message>
<source>“{run}” stays in use, as the two could not be compared.</source>
<translation>两者无法比较，继续使用“{run}”。</translation>
</message>
<message>
<source>follow boxes</source>
<translation>跟踪框</translation>
</message>
<message>
<source>end a track</source>
<translation>结束轨迹</translation>
</message>
<message>
<source>accept up to here</source>
<translation>接受到此处</translation>
</message>
<message>
<source>There is no backup, so your fixes start empty.</source>
<translation>没有备份，因此修正记录将从空白开始。</translation>
</message>
<message>
<source>Your fixes were restored from the backup of {time}.</source>
<translation>已从 {time} 的备份恢复你的修正。</translation>
</message>
<message>
<source>The file of fixes was damaged, and is now {path}. {outcome} Try again.</source>
<translation>修正文件已损坏，现已移至 {path}。{outcome}请重试。</translation>
</message>
<message>
<source>Comparing images</source>
<translation>正在比较图片</translation>
</message>
<message>
<source>Checking files</source>
<translation>正在检查文件</translation>
</message>
<message>
<source>Checking boxes</source>
<translation>正在检查框</translation>
</message>
<message>
<source>Missing files</source>
<translation>文件丢失</translation>
</message>
<message>
<source>Open one in Label and point to where it is now. The rest are found.</source>
<translation>在“标注”页打开其中一张并指出它的新位置，其余的会自动找到。</translation>
</message>
<message>
<source>Unreadable files</source>
<translation>文件无法读取</translation>
</message>
<message>
<source>They are damaged, and training leaves them out.</source>
<translation>这些文件已损坏，训练时会略去。</translation>
</message>
<message>
<source>Changed files</source>
<translation>文件已更改</translation>
</message>
<message>
<source>They differ from when they were added, so their boxes may no longer fit.</source>
<translation>它们与添加时不同，框可能不再贴合。</translation>
</message>
<message>
<source>Related images across splits</source>
<translation>跨划分的相关图片</translation>
</message>
<message>
<source>Copies, overlapping tiles or neighbouring frames lie on both sides, which makes the scores look better than they are.</source>
<translation>副本、重叠的切片或相邻的帧分在了不同的划分中，会使分数虚高。</translation>
</message>
<message>
<source>One picture, different labels</source>
<translation>同一张图片，标注不同</translation>
</message>
<message>
<source>The same file is here more than once, and its labels disagree. Keep the right one.</source>
<translation>同一个文件出现了多次，且标注不一致。请保留正确的那份。</translation>
</message>
<message>
<source>Doubled boxes</source>
<translation>重叠的框</translation>
</message>
<message>
<source>Two boxes lie on the same object. Delete one.</source>
<translation>同一个目标上有两个框。请删除一个。</translation>
</message>
<message>
<source>Duplicates and near-duplicates</source>
<translation>重复和近似重复的图片</translation>
</message>
<message>
<source>They teach nothing new. You can exclude all but one of each set.</source>
<translation>它们不会带来新信息。每组可以只留一张，排除其余的。</translation>
</message>
<message>
<source>Overlapping tiles</source>
<translation>重叠的切片</translation>
</message>
<message>
<source>They are parts of larger pictures. Those that overlap are kept in one split.</source>
<translation>它们是从大图切出的小块。相互重叠的会放在同一个划分中。</translation>
</message>
<message>
<source>“{name}” is rare</source>
<translation>“{name}”样本稀少</translation>
</message>
<message numerus="yes">
<source>It has {count:,} boxes. Add images that show it, or merge it into another class.</source>
<translation>
<numerusform>它只有 {count:,} 个框。请添加含有它的图片，或把它并入其他类别。</numerusform>
</translation>
</message>
<message>
<source>The labelled images are too alike to be divided. Label some of another scene.</source>
<translation>已标注的图片彼此太相近，无法分开。请标注一些其他场景的图片。</translation>
</message>
<message>
<source>Taking frames</source>
<translation>正在提取帧</translation>
</message>
<message>
<source>Adding images</source>
<translation>正在添加图片</translation>
</message>
<message>
<source>accept the new file</source>
<translation>接受新文件</translation>
</message>
<message>
<source>{found} is not the same file as {name}.</source>
<translation>{found} 与 {name} 不是同一个文件。</translation>
</message>
<message>
<source>The name {name!a} is not valid text. Rename it.</source>
<translation>名称 {name!a} 不是有效的文本。请重命名。</translation>
</message>
<message numerus="yes">
<source>{count:,} of the {total:,} images in {split} have a copy, an overlapping tile or a neighbouring frame in train, so the score may look better than it is.</source>
<translation>
<numerusform>{split} 划分的 {total:,} 张图片中，有 {count:,} 张在训练集里有副本、重叠的切片或相邻的帧，分数可能虚高。</numerusform>
</translation>
</message>
<message>
<source>The {split} split is empty.</source>
<translation>{split} 划分是空的。</translation>
</message>
<message>
<source>Looking for tiles</source>
<translation>正在查找切片</translation>
</message>
<message>
<source>Comparing labels</source>
<translation>正在比较标注</translation>
</message>
<message>
<source>Painting</source>
<translation>正在绘制</translation>
</message>
<message numerus="yes">
<source>{count:,} labelled images are missing from the disk, and are left out.</source>
<translation>
<numerusform>{count:,} 张已标注图片不在磁盘上，已略去。</numerusform>
</translation>
</message>
<message>
<source>There will be no score: the images are too closely related, or their classes too rare, to keep any apart. Label some of another scene.</source>
<translation>不会有分数：图片彼此太相近，或类别样本太少，无法留出验证图片。请标注一些其他场景的图片。</translation>
</message>
<message>
<source>split</source>
<translation>划分</translation>
</message>
<message>
<source>split anew</source>
<translation>重新划分</translation>
</message>
<message>
<source>No images can be spared for validation, so there will be no score. That takes {count} labelled images.</source>
<translation>没有多余的图片用于验证，因此不会有分数。这至少需要 {count} 张已标注的图片。</translation>
</message>
<message>
<source>There will be no score. That takes images that you labelled without suggestions, and that the model has not trained on. Label offers you one now and then.</source>
<translation>不会有分数。评分需要您不借助建议标注、且模型没有训练过的图片。“标注”页会不时给您一张这样的图片。</translation>
</message>
<message numerus="yes">
<source>{count:,} images are left out, since they are too like their neighbours.</source>
<translation>
<numerusform>{count:,} 张图片与相邻图片太相似，已略去。</numerusform>
</translation>
</message>
<message>
<source>There is no val split, so the test split validates.</source>
<translation>没有验证集，因此用测试集验证。</translation>
</message>
<message numerus="yes">
<source>The val split is too small, so this run keeps back {count:,} images of train.</source>
<translation>
<numerusform>验证集太小，因此本次训练从训练集中留出 {count:,} 张图片。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>{count:,} validation images are left out, since a model suggested their boxes or trained on them.</source>
<translation>
<numerusform>{count:,} 张验证图片已略去，因为它们的框来自模型的建议，或模型用它们训练过。</numerusform>
</translation>
</message>
<message>
<source>Draw this image yourself: the model is scored on boxes that it did not suggest.</source>
<translation>请自己标注这张图片：模型要用不是它建议的框来评分。</translation>
</message>
<message numerus="yes">
<source>{count:,} images are not scored, since the model trained on them or on related ones.</source>
<translation>
<numerusform>{count:,} 张图片未参与评分，因为模型用它们或相关的图片训练过。</numerusform>
</translation>
</message>
<message>
<source>{archive} unpacks to {count:,} files of {size:.1f} GB. The limits are {max_entries:,} files, {max_bytes} GB, and {max_ratio} times the zip's size.</source>
<translation>{archive} 解压后有 {count:,} 个文件，共 {size:.1f} GB。上限为 {max_entries:,} 个文件、{max_bytes} GB，且不超过压缩包的 {max_ratio} 倍。</translation>
</message>
<message>
<source>{archive} needs {size:.1f} GB, and the disk has {free:.1f} GB free.</source>
<translation>{archive} 需要 {size:.1f} GB，而磁盘只剩 {free:.1f} GB。</translation>
</message>
<message>
<source>Unpacking</source>
<translation>正在解压</translation>
</message>
<message>
<source>The names in {archive} are not {encoding}. Unpack it and import the folder, or give their encoding with --zip-encoding, such as gbk.</source>
<translation>{archive} 中的文件名不是 {encoding} 编码。请先解压再导入文件夹，或用 --zip-encoding 指定文件名的编码，例如 gbk。</translation>
</message>
<message>
<source>{archive} has an entry that points outside it: {filename}.</source>
<translation>{archive} 中有指向包外的条目：{filename}。</translation>
</message>
<message>
<source>{archive} cannot be unpacked: {error}.</source>
<translation>无法解压 {archive}：{error}。</translation>
</message>
<message>
<source>Boxes of {name} dropped for having no area inside the image: {count}.</source>
<translation>{name} 中因在图片内没有面积而丢弃的框：{count} 个。</translation>
</message>
<message>
<source>Boxes of {name} clipped to the image's edge: {count}.</source>
<translation>{name} 中被裁到图片边缘的框：{count} 个。</translation>
</message>
<message>
<source>Boxes of {name} without a class, put in “unnamed”: {count}.</source>
<translation>{name} 中没有类别、已归入“unnamed”的框：{count} 个。</translation>
</message>
<message>
<source>A box was left out: its corners ({corners}) cannot be pixels of a {size} image. They look like fractions or map coordinates.</source>
<translation>已略过一个框：其角点（{corners}）不可能是 {size} 图片的像素坐标，看起来像比例坐标或地图坐标。</translation>
</message>
<message>
<source>A box was left out: its corners ({corners}) cannot be fractions of a {size} image.</source>
<translation>已略过一个框：其角点（{corners}）不可能是 {size} 图片的比例坐标。</translation>
</message>
<message>
<source>The file gives its size as {stated}, but it is {actual}. The boxes are kept as written.</source>
<translation>文件称其尺寸为 {stated}，但实际是 {actual}。框按原值保留。</translation>
</message>
<message>
<source>A box's xmax or ymax is below its xmin or ymin. The corners were swapped, but the numbers may be a width and a height.</source>
<translation>有一个框的 xmax 或 ymax 小于 xmin 或 ymin。已对调两角，但这些数也可能是宽和高。</translation>
</message>
<message>
<source>None of its annotations gave a box, so it may not be empty.</source>
<translation>它的标注都没能转成框，因此图中未必没有目标。</translation>
</message>
<message>
<source>{name} is marked unfinished. {doubt}</source>
<translation>{name} 已标为未完成。{doubt}</translation>
</message>
<message>
<source>Comparing</source>
<translation>正在比较</translation>
</message>
<message>
<source>{folder} has no labelled images to export.</source>
<translation>{folder} 没有可导出的已标注图片。</translation>
</message>
<message>
<source>Exporting</source>
<translation>正在导出</translation>
</message>
<message numerus="yes">
<source>{count:,} unlabelled, unfinished or excluded images were left out.</source>
<translation>
<numerusform>已略去 {count:,} 张未标注、未完成或已排除的图片。</numerusform>
</translation>
</message>
<message>
<source>{out} already holds files. Choose a new or empty folder.</source>
<translation>{out} 中已有文件。请选择新的或空的文件夹。</translation>
</message>
<message numerus="yes">
<source>{count:,} crowd regions, which only COCO can mark, were left out.</source>
<translation>
<numerusform>已略去 {count:,} 个只有 COCO 才能标记的群体区域。</numerusform>
</translation>
</message>
<message>
<source>No image could be exported. {message}</source>
<translation>没有图片能够导出。{message}</translation>
</message>
<message>
<source>Not exported: {error}</source>
<translation>未导出：{error}</translation>
</message>
<message numerus="yes">
<source>{count:,} photos have an EXIF rotation, and their labels do not say which way is up.</source>
<translation>
<numerusform>{count:,} 张照片带有 EXIF 旋转，而标注没有说明哪边朝上。</numerusform>
</translation>
</message>
<message>
<source>Checking images</source>
<translation>正在检查图片</translation>
</message>
<message>
<source>Nothing in {path} could be imported.</source>
<translation>{path} 中没有可导入的内容。</translation>
</message>
<message>
<source>before import</source>
<translation>导入前</translation>
</message>
<message>
<source>{path} is a Boxwright project. Open it, or bring its work in with merge.</source>
<translation>{path} 是 Boxwright 项目。请打开它，或通过合并引入其中的工作。</translation>
</message>
<message>
<source>As displayed</source>
<translation>按显示方向</translation>
</message>
<message>
<source>As stored</source>
<translation>按存储方向</translation>
</message>
<message>
<source>It holds no images.</source>
<translation>其中没有图片。</translation>
</message>
<message>
<source>If the images are elsewhere, name their folder too.</source>
<translation>如果图片在别处，请同时指定其文件夹。</translation>
</message>
<message>
<source>{needed} does not exist.</source>
<translation>{needed} 不存在。</translation>
</message>
<message>
<source>A detector's output was skipped: {names}.</source>
<translation>已跳过检测器的输出：{names}。</translation>
</message>
<message>
<source>{source} holds no {title} labels.</source>
<translation>{source} 中没有 {title} 标注。</translation>
</message>
<message numerus="yes">
<source>Not used: the {format} labels differ from those that were read, on {count:,} images such as {name}.</source>
<translation>
<numerusform>未使用：{format} 标注在 {name} 等 {count:,} 张图片上与已读取的不同。</numerusform>
</translation>
</message>
<message>
<source>Two entries of the file share this name, with different boxes. Those of one may belong to a picture that was overwritten.</source>
<translation>文件中有两条记录都叫这个名称，但框不同。其中一条可能属于已被覆盖的图片。</translation>
</message>
<message>
<source>{label_file} labels it too, differently.</source>
<translation>{label_file} 对它也有标注，且内容不同。</translation>
</message>
<message numerus="yes">
<source>{count:,} polygons and other shapes became their bounding boxes.</source>
<translation>
<numerusform>{count:,} 个多边形及其他形状已转为外接框。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>{count:,} boxes were identical to others and were removed.</source>
<translation>
<numerusform>{count:,} 个框与其他框完全相同，已移除。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>{count:,} boxes are identical to others. They have ids of their own, and were kept.</source>
<translation>
<numerusform>{count:,} 个框与其他框完全相同，但有各自的 id，已保留。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>The boxes of {count:,} photos were turned with their EXIF rotation.</source>
<translation>
<numerusform>{count:,} 张照片的框已随 EXIF 方向旋转。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>{count:,} images are marked unfinished, and will not train until you have checked them.</source>
<translation>
<numerusform>{count:,} 张图片已标为未完成，在您核对之前不参与训练。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>The project has {count:,} of these images already.</source>
<translation>
<numerusform>其中 {count:,} 张图片已在项目中。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>There are {count:,} video clips, whose frames the window can add: {names}.</source>
<translation>
<numerusform>有 {count:,} 段视频，可在窗口中添加它们的帧：{names}。</numerusform>
</translation>
</message>
<message>
<source>There are {format} labels too, which were not used.</source>
<translation>其中还有 {format} 标注，未使用。</translation>
</message>
<message>
<source>The classes {names} differ only in how they are typed. If they are one, merge them.</source>
<translation>类别 {names} 只是写法不同。如果是同一类，请合并。</translation>
</message>
<message>
<source>The labels are in several formats: {titles}.</source>
<translation>标注有多种格式：{titles}。</translation>
</message>
<message numerus="yes">
<source>{count:,} images changed in the folder, and were updated in the project.</source>
<translation>
<numerusform>文件夹中有 {count:,} 张图片发生了变化，项目已随之更新。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>{count:,} images keep the edits that were made in the project.</source>
<translation>
<numerusform>{count:,} 张图片保留了在项目中所做的修改。</numerusform>
</translation>
</message>
<message>
<source>To take the folder's labels wherever the two differ, run: boxwright import "{project}" "{source}" --replace</source>
<translation>如需在两者不同时一律采用文件夹中的标注，请运行：boxwright import "{project}" "{source}" --replace</translation>
</message>
<message>
<source>It is gone from the folder, but was edited in the project, which keeps it.</source>
<translation>它已不在文件夹中，但在项目中修改过，因此项目仍保留它。</translation>
</message>
<message>
<source>follow the folder</source>
<translation>同步文件夹</translation>
</message>
<message>
<source>Its labels changed in the folder and in the project. The project's were kept.</source>
<translation>它的标注在文件夹和项目中都有更改。已保留项目中的。</translation>
</message>
<message>
<source>Looking for earlier results</source>
<translation>正在查找之前的结果</translation>
</message>
<message>
<source>{path} changed while it was read.</source>
<translation>{path} 在读取时被更改了。</translation>
</message>
<message>
<source>Counting</source>
<translation>正在计数</translation>
</message>
<message>
<source>Counting clip {number:,} of {count:,}</source>
<translation>正在对第 {number:,} 段视频计数，共 {count:,} 段</translation>
</message>
<message>
<source>{out} should end in .onnx.</source>
<translation>{out} 应以 .onnx 结尾。</translation>
</message>
<message>
<source>OpenCV 4 cannot load a model of dynamic size. Export a fixed size for it.</source>
<translation>OpenCV 4 无法加载动态尺寸的模型。请为它导出固定尺寸的模型。</translation>
</message>
<message>
<source>Each class has its own threshold: use `class_confidences` in the file's metadata.</source>
<translation>每个类别有各自的阈值：请使用文件元数据中的 `class_confidences`。</translation>
</message>
<message>
<source>It makes one pass over an image, like `detect --fast`. Boxwright combines {count} by default, so counts can differ.</source>
<translation>它对每张图片只推理一次，与 `detect --fast` 相同。Boxwright 默认合并 {count} 次推理的结果，因此计数可能不同。</translation>
</message>
<message>
<source>It expects tiles of {size} px: cut pictures so before running it.</source>
<translation>它需要 {size} 像素的切片：运行前请先这样切分图片。</translation>
</message>
<message>
<source>It expects deep images scaled from {low:g}–{high:g} to 0–1.</source>
<translation>它需要把高位深图片从 {low:g}–{high:g} 缩放到 0–1。</translation>
</message>
<message>
<source>Tracing outlines</source>
<translation>正在描绘轮廓</translation>
</message>
<message>
<source>The image size must lie between 32 and {max_image_size}.</source>
<translation>图像尺寸须在 32 到 {max_image_size} 之间。</translation>
</message>
<message>
<source>The project has no model and no labels yet.</source>
<translation>该项目还没有模型，也没有标注。</translation>
</message>
<message>
<source>add checked photos</source>
<translation>添加已核对的照片</translation>
</message>
<message>
<source>{path} holds no images or videos.</source>
<translation>{path} 中没有图片或视频。</translation>
</message>
<message>
<source>Detecting</source>
<translation>正在检测</translation>
</message>
<message>
<source>{path} needs more memory than is free.</source>
<translation>{path} 所需的内存超过了可用内存。</translation>
</message>
<message>
<source>{out} is being watched, so results need a new folder.</source>
<translation>{out} 正被监视，请把结果存到新的文件夹。</translation>
</message>
<message>
<source>{out} was filled from another folder, by another model or with other options. Give the same ones, or choose a new folder.</source>
<translation>{out} 中的结果来自其他文件夹、其他模型或其他选项。请使用与之相同的设置，或选择新的文件夹。</translation>
</message>
<message>
<source>add a class</source>
<translation>添加类别</translation>
</message>
<message>
<source>rename a class</source>
<translation>重命名类别</translation>
</message>
<message>
<source>recolour a class</source>
<translation>更改类别颜色</translation>
</message>
<message>
<source>reorder classes</source>
<translation>调整类别顺序</translation>
</message>
<message>
<source>merge classes</source>
<translation>合并类别</translation>
</message>
<message>
<source>delete a class</source>
<translation>删除类别</translation>
</message>
<message>
<source>A class needs a name of 1 to {max_name_length} characters.</source>
<translation>类别名称须为 1 到 {max_name_length} 个字符。</translation>
</message>
<message>
<source>There is a class “{name}” already. To join the two, merge them.</source>
<translation>已有类别“{name}”。如需合为一个，请使用合并。</translation>
</message>
<message>
<source>add a box</source>
<translation>添加框</translation>
</message>
<message>
<source>change class</source>
<translation>更改类别</translation>
</message>
<message>
<source>mark boxes</source>
<translation>标记框</translation>
</message>
<message>
<source>delete boxes</source>
<translation>删除框</translation>
</message>
<message>
<source>nothing here</source>
<translation>标为无目标</translation>
</message>
<message>
<source>mark unfinished</source>
<translation>标为未完成</translation>
</message>
<message>
<source>step on</source>
<translation>切换图片</translation>
</message>
<message>
<source>mark labelled</source>
<translation>标为已标注</translation>
</message>
<message>
<source>remove images</source>
<translation>移除图片</translation>
</message>
<message>
<source>change split</source>
<translation>更改划分</translation>
</message>
<message>
<source>accept suggestions</source>
<translation>接受建议</translation>
</message>
<message>
<source>reject suggestions</source>
<translation>拒绝建议</translation>
</message>
<message>
<source>mark finished</source>
<translation>标为完成</translation>
</message>
<message>
<source>exclude images</source>
<translation>排除图片</translation>
</message>
<message>
<source>include images</source>
<translation>恢复图片</translation>
</message>
<message>
<source>suggest</source>
<translation>建议</translation>
</message>
<message>
<source>That is neither a file nor a stream's address. An address starts with rtsp://, http:// or https://, and then names the camera.</source>
<translation>这既不是文件，也不是视频流地址。地址应以 rtsp://、http:// 或 https:// 开头，后接摄像头的位置。</translation>
</message>
<message>
<source>it is self-signed</source>
<translation>它是自签名的</translation>
</message>
<message>
<source>it was issued for another address</source>
<translation>它是为其他地址签发的</translation>
</message>
<message>
<source>The certificate of {source} is not trusted, because {cause}. If this is your camera, check that its SHA-256 fingerprint is {fingerprint}, and trust it in the window or with --trust-certificate FINGERPRINT.</source>
<translation>{source} 的证书不受信任，因为{cause}。如果这是您的摄像头，请核对其 SHA-256 指纹是否为 {fingerprint}，然后在窗口中或用 --trust-certificate FINGERPRINT 信任它。</translation>
</message>
<message>
<source>it differs from the one that you trusted</source>
<translation>它与您信任的证书不同</translation>
</message>
<message>
<source>--trust-certificate needs an https:// or rtsps:// address.</source>
<translation>--trust-certificate 需要 https:// 或 rtsps:// 地址。</translation>
</message>
<message>
<source>The camera's certificate has the SHA-256 fingerprint {actual}, not {expected}.</source>
<translation>摄像头证书的 SHA-256 指纹是 {actual}，而不是 {expected}。</translation>
</message>
<message>
<source>The certificate of {source} has expired or is not valid yet. Check both clocks, or renew it on the camera.</source>
<translation>{source} 的证书已过期或尚未生效。请检查两端的时钟，或在摄像头上更新证书。</translation>
</message>
<message>
<source>its issuer is unknown to this computer</source>
<translation>这台电脑不认识它的颁发者</translation>
</message>
<message>
<source>{name} is damaged at {spans}. Objects in that time may be missed or counted twice.</source>
<translation>{name} 在 {spans} 处损坏。这段时间内的目标可能被漏计或重复计数。</translation>
</message>
<message>
<source>No frames came from {name} at {spans}, so nothing was counted in that time.</source>
<translation>在 {spans} 期间没有收到 {name} 的画面，因此这段时间没有计数。</translation>
</message>
<message>
<source>and {count:,} more</source>
<translation>另有 {count:,} 处</translation>
</message>
<message>
<source>The stream {address} was lost. Reconnecting…</source>
<translation>视频流 {address} 已断开。正在重新连接…</translation>
</message>
<message>
<source>There is no picture from {source}. Check that it is plugged in, that no other program is using it, and that the system's privacy settings let apps use the camera.</source>
<translation>{source} 没有画面。请检查它是否已连接、是否被其他程序占用，以及系统隐私设置是否允许应用使用摄像头。</translation>
</message>
<message>
<source>The stream {source} does not answer. Check its address and password.</source>
<translation>视频流 {source} 没有响应。请检查地址和密码。</translation>
</message>
<message>
<source>{source} is damaged, or is not a video that can be read.</source>
<translation>{source} 已损坏，或不是可读取的视频。</translation>
</message>
<message>
<source>{source} does not exist.</source>
<translation>{source} 不存在。</translation>
</message>
<message>
<source>The video {path} could not be written whole.</source>
<translation>视频 {path} 未能完整写入。</translation>
</message>
<message>
<source>The video {path} cannot be written: {reason}.</source>
<translation>无法写入视频 {path}：{reason}。</translation>
</message>
<message>
<source>daily</source>
<translation>每日</translation>
</message>
<message>
<source>{folder} is not a Boxwright project: it has no {store_name}.</source>
<translation>{folder} 不是 Boxwright 项目：其中没有 {store_name}。</translation>
</message>
<message>
<source>The backup {path} is damaged. Choose another.</source>
<translation>备份 {path} 已损坏。请另选一个。</translation>
</message>
<message>
<source>replaced by a restore</source>
<translation>恢复前</translation>
</message>
<message>
<source>{folder} is open in another Boxwright window. Close it there first.</source>
<translation>{folder} 已在另一个 Boxwright 窗口中打开。请先在那里关闭。</translation>
</message>
<message>
<source>{folder} cannot be written to: {strerror}.</source>
<translation>无法写入 {folder}：{strerror}。</translation>
</message>
<message>
<source>Possibly inflated: the model comes from a file that may have seen these images.</source>
<translation>分数可能虚高：模型来自一个可能见过这些图片的文件。</translation>
</message>
<message>
<source>{name} (stopped)</source>
<translation>{name}（已停止）</translation>
</message>
<message>
<source>{name} · in use</source>
<translation>{name} · 使用中</translation>
</message>
<message>
<source>Run {number}</source>
<translation>训练 {number}</translation>
</message>
<message>
<source>Writing tables</source>
<translation>正在写入表格</translation>
</message>
<message>
<source>nothing</source>
<translation>无</translation>
</message>
<message>
<source>Saving</source>
<translation>正在保存</translation>
</message>
<message>
<source>The sorted copies need {needed:,.1f} GB, and {out} has {free:,.1f} GB free.</source>
<translation>分类副本需要 {needed:,.1f} GB，而 {out} 只剩 {free:,.1f} GB。</translation>
</message>
<message>
<source>sorted</source>
<translation>已分类</translation>
</message>
<message numerus="yes">
<source>{count:,} photos, {empty:,} with nothing found. Counted with Boxwright on {date}.</source>
<translation>
<numerusform>共 {count:,} 张照片，其中 {empty:,} 张未找到目标。由 Boxwright 于 {date} 计数。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>On {count:,} validation images it found {recall:.0%} of the objects, and {precision:.0%} of its finds were right (mAP50 {map50:.2f}).</source>
<translation>
<numerusform>在 {count:,} 张验证图片上，它找到了 {recall:.0%} 的目标，检测结果中有 {precision:.0%} 正确（mAP50 {map50:.2f}）。</numerusform>
</translation>
</message>
<message>
<source>95% range</source>
<translation>95% 范围</translation>
</message>
<message>
<source>mAP50 {map50:.2f} on its validation images. Its training was not finished.</source>
<translation>在验证图像上的 mAP50 为 {map50:.2f}。训练尚未完成。</translation>
</message>
<message>
<source>Too few validation images ({images:,}) or objects ({objects:,}) to say.</source>
<translation>验证图像（{images:,}）或目标（{objects:,}）太少，无法判断。</translation>
</message>
<message>
<source>Photos</source>
<translation>照片</translation>
</message>
<message>
<source>Photos checked by a person</source>
<translation>经人工核对的照片</translation>
</message>
<message>
<source>The model's file holds no score.</source>
<translation>模型文件中没有评分。</translation>
</message>
<message>
<source>Model</source>
<translation>模型</translation>
</message>
<message>
<source>Confidence</source>
<translation>置信度</translation>
</message>
<message>
<source>None: only your labels</source>
<translation>无：仅使用你的标注</translation>
</message>
<message>
<source>Only these classes were counted</source>
<translation>仅对这些类别计数</translation>
</message>
<message>
<source>Other photos edited by a person</source>
<translation>其他经人工修改的照片</translation>
</message>
<message>
<source>Counted</source>
<translation>直接计数</translation>
</message>
<message>
<source>Low</source>
<translation>下限</translation>
</message>
<message>
<source>High</source>
<translation>上限</translation>
</message>
<message>
<source>Totals</source>
<translation>总数</translation>
</message>
<message>
<source>Folders</source>
<translation>文件夹</translation>
</message>
<message>
<source>Note</source>
<translation>备注</translation>
</message>
<message>
<source>Folder</source>
<translation>文件夹</translation>
</message>
<message>
<source>{name}, low</source>
<translation>{name}（下限）</translation>
</message>
<message>
<source>{name}, high</source>
<translation>{name}（上限）</translation>
</message>
<message>
<source>Boxes by</source>
<translation>框的来源</translation>
</message>
<message>
<source>Path</source>
<translation>路径</translation>
</message>
<message>
<source>Time taken</source>
<translation>拍摄时间</translation>
</message>
<message>
<source>Latitude</source>
<translation>纬度</translation>
</message>
<message>
<source>Longitude</source>
<translation>经度</translation>
</message>
<message>
<source>Total</source>
<translation>总数</translation>
</message>
<message>
<source>Not labelled</source>
<translation>未标注</translation>
</message>
<message>
<source>Not counted yet</source>
<translation>尚未计数</translation>
</message>
<message>
<source>Events by time of day</source>
<translation>一天中各时段的事件</translation>
</message>
<message>
<source>{title}, in the first {count} groups</source>
<translation>{title}，前 {count} 个组</translation>
</message>
<message numerus="yes">
<source>{count:,} photos do not say when they were taken, and are in no event.</source>
<translation>
<numerusform>{count:,} 张照片没有拍摄时间，不计入任何事件。</numerusform>
</translation>
</message>
<message>
<source>The 95% intervals cover the variation between photos, and not an error that the model makes in all of them.</source>
<translation>95% 区间涵盖照片之间的差异，不涵盖模型在所有照片上都会犯的误差。</translation>
</message>
<message>
<source>A camera's photos of a class are one event until none follows for over {minutes:g} minutes. Each group is taken for one camera.</source>
<translation>同一相机拍到某类别的照片算作一个事件，直到超过 {minutes:g} 分钟没有新照片为止。每个组视为一台相机。</translation>
</message>
<message>
<source>Group</source>
<translation>组</translation>
</message>
<message>
<source>What</source>
<translation>统计项</translation>
</message>
<message>
<source>Mean</source>
<translation>平均值</translation>
</message>
<message>
<source>SD</source>
<translation>标准差</translation>
</message>
<message>
<source>Groups</source>
<translation>分组</translation>
</message>
<message>
<source>Region</source>
<translation>区域</translation>
</message>
<message>
<source>Count</source>
<translation>数量</translation>
</message>
<message>
<source>Per {unit}</source>
<translation>每 {unit}</translation>
</message>
<message>
<source>Regions</source>
<translation>区域</translation>
</message>
<message>
<source>Camera</source>
<translation>摄像头</translation>
</message>
<message>
<source>From</source>
<translation>开始</translation>
</message>
<message>
<source>Until</source>
<translation>结束</translation>
</message>
<message>
<source>Events</source>
<translation>事件</translation>
</message>
<message>
<source>Individuals (most in one photo of each event)</source>
<translation>个体数（各事件单张照片的最大值之和）</translation>
</message>
<message>
<source>Events by camera</source>
<translation>各相机的事件</translation>
</message>
<message>
<source>The 95% intervals cover the variation between photos. A person checked each.</source>
<translation>95% 区间涵盖照片之间的差异。每张照片都经过人工检查。</translation>
</message>
<message>
<source>Count per photo</source>
<translation>每张照片的数量</translation>
</message>
<message>
<source>Diameter ({unit})</source>
<translation>直径（{unit}）</translation>
</message>
<message>
<source>Area ({unit}²)</source>
<translation>面积（{unit}²）</translation>
</message>
<message>
<source>Length ({unit})</source>
<translation>长度（{unit}）</translation>
</message>
<message>
<source>95% low</source>
<translation>95% 下限</translation>
</message>
<message>
<source>95% high</source>
<translation>95% 上限</translation>
</message>
<message>
<source>Most in one photo</source>
<translation>单张照片最大数量</translation>
</message>
<message>
<source>First photo</source>
<translation>第一张照片</translation>
</message>
<message>
<source>The groups are from the column “{column}”.</source>
<translation>分组来自“{column}”列。</translation>
</message>
<message numerus="yes">
<source>{count:,} photos are in no group.</source>
<translation>
<numerusform>{count:,} 张照片不属于任何组。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>{count:,} photos have no scale: they are in no size or density, and have no size limit.</source>
<translation>
<numerusform>{count:,} 张照片没有比例信息：它们不计入尺寸或密度，也不受尺寸限制。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>{count:,} objects are cut by the edge, so they are counted but not sized.</source>
<translation>
<numerusform>{count:,} 个对象被边缘截断，因此只计数，不测尺寸。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>{count:,} objects have no outline, so they are counted but not sized.</source>
<translation>
<numerusform>{count:,} 个对象没有轮廓，因此只计数，不测尺寸。</numerusform>
</translation>
</message>
<message>
<source>These figures are of the {count:,} objects within the regions and the size limits. The totals are of all {total:,}.</source>
<translation>这些数字来自区域和尺寸范围内的 {count:,} 个对象。总数则包含全部 {total:,} 个。</translation>
</message>
<message>
<source>The 95% ranges come from the model's errors on its validation images. These photos were compared with those, and are like them.</source>
<translation>95% 区间来自模型在验证图像上的误差。这些照片已与验证图像比较，二者相似。</translation>
</message>
<message numerus="yes">
<source>{count:,} photos are far larger than the model's training images, and were counted in tiles, since that found more.</source>
<translation>
<numerusform>{count:,} 张照片远大于模型的训练图像，因分块检测找到的目标更多，已分块计数。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>{count:,} photos are not labelled, and are left out as there is no model.</source>
<translation>
<numerusform>{count:,} 张照片未标注，因没有模型而未计入。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>{count:,} photos could not be read, and are left out.</source>
<translation>
<numerusform>{count:,} 张照片无法读取，已略去。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>{count:,} photos do not say when they were taken, and are left out here.</source>
<translation>
<numerusform>{count:,} 张照片没有拍摄时间，此处已略去。</numerusform>
</translation>
</message>
<message>
<source>exact</source>
<translation>准确值</translation>
</message>
<message>
<source>Nothing found</source>
<translation>未找到目标</translation>
</message>
<message>
<source>Every photo has been checked, so the totals are exact.</source>
<translation>每张照片都已核对，因此总数是准确的。</translation>
</message>
<message numerus="yes">
<source>The totals and their 95% ranges are estimated from {count:,} photos that were drawn at random and checked, so they hold for photos unlike the model's own too. A range is wide at first, and narrows as more are checked.</source>
<translation>
<numerusform>总数及其 95% 范围根据随机抽取并核对过的 {count:,} 张照片估算，因此即使照片与模型见过的不同也适用。范围起初较宽，核对得越多就越窄。</numerusform>
</translation>
</message>
<message>
<source>Edited</source>
<translation>已修改</translation>
</message>
<message>
<source>Labelled; a crowd counts as one</source>
<translation>已标注；群体按一个计</translation>
</message>
<message>
<source>Labelled</source>
<translation>已标注</translation>
</message>
<message>
<source>Checked</source>
<translation>已核对</translation>
</message>
<message>
<source>Person</source>
<translation>人工</translation>
</message>
<message>
<source>Estimated</source>
<translation>估计值</translation>
</message>
<message>
<source>There is no range. {reason}</source>
<translation>无法给出范围。{reason}</translation>
</message>
<message>
<source>No range for {classes}. {reason}</source>
<translation>无法给出 {classes} 的范围。{reason}</translation>
</message>
<message numerus="yes">
<source>{count:,} photos have not been counted yet.</source>
<translation>
<numerusform>{count:,} 张照片尚未计数。</numerusform>
</translation>
</message>
<message>
<source>Check a sample on the Detect page to get one.</source>
<translation>在“检测”页抽样核对即可得到区间。</translation>
</message>
<message>
<source>Objects were detected with Boxwright {version} ({architecture}), at a confidence of at least {thresholds}.</source>
<translation>对象由 Boxwright {version}（{architecture}）检测，置信度至少为 {thresholds}。</translation>
</message>
<message>
<source>Detections were linked into tracks by motion and colour. A crossing or an entry was counted when the bottom centre of a track's box passed a line or a zone's edge by a quarter of the box's size.</source>
<translation>检测结果按运动和颜色连接成轨迹。当轨迹框的底边中点越过线或区域边界达到框尺寸的四分之一时，计为一次穿越或进入。</translation>
</message>
<message>
<source>Objects were boxed by a person in Boxwright {version}.</source>
<translation>对象由人工在 Boxwright {version} 中画框。</translation>
</message>
<message>
<source>Images analysed: {count:,}, of which a person labelled or checked {checked:,}.</source>
<translation>分析的图像：{count:,} 张，其中 {checked:,} 张经人工标注或检查。</translation>
</message>
<message>
<source>Diameters are those of the circle with the same area. Objects cut by the image's edge were counted, and left out of the sizes.</source>
<translation>直径为面积相同的圆的直径。被图像边缘截断的对象计入数量，但不计入尺寸。</translation>
</message>
<message>
<source>Means and Student's t intervals take the image as the unit of replication.</source>
<translation>平均值和 Student t 区间以图像为重复单位。</translation>
</message>
<message>
<source>The model's mAP50 was {score:.2f} (validation images: {count:,}).</source>
<translation>模型的 mAP50 为 {score:.2f}（验证图像：{count:,} 张）。</translation>
</message>
<message>
<source>Totals were corrected by a checked random sample of the images.</source>
<translation>总数已根据经过检查的随机图像样本校正。</translation>
</message>
<message>
<source>The scale was {size:.4g} {unit} per pixel.</source>
<translation>比例为每像素 {size:.4g} {unit}。</translation>
</message>
<message>
<source>Each object was outlined with SAM 2.1, and its length is its longest chord.</source>
<translation>每个对象的轮廓由 SAM 2.1 描绘，其长度为最长弦。</translation>
</message>
<message>
<source>Each object was taken for the ellipse that fills its box.</source>
<translation>每个对象视为内切于其框的椭圆。</translation>
</message>
<message>
<source>An object belongs to a region if the centre of its box does.</source>
<translation>框的中心位于区域内的对象属于该区域。</translation>
</message>
<message>
<source>Only diameters from {low:g} to {high} {unit} were included.</source>
<translation>只包含直径为 {low:g} 至 {high} {unit} 的对象。</translation>
</message>
<message>
<source>The scale was read from each file's metadata.</source>
<translation>比例读取自每个文件的元数据。</translation>
</message>
<message>
<source>Boxes</source>
<translation>框</translation>
</message>
<message>
<source>Width</source>
<translation>宽度</translation>
</message>
<message>
<source>Height</source>
<translation>高度</translation>
</message>
<message>
<source>Diameter</source>
<translation>直径</translation>
</message>
<message>
<source>Area</source>
<translation>面积</translation>
</message>
<message>
<source>Length</source>
<translation>时长</translation>
</message>
<message>
<source>Unit</source>
<translation>单位</translation>
</message>
<message>
<source>Cut by the edge</source>
<translation>被边缘截断</translation>
</message>
<message>
<source>Included</source>
<translation>已计入</translation>
</message>
<message>
<source>{path} is not from this run. It was not written by Boxwright, has been edited, or is open in another program. The new one is {name}.</source>
<translation>{path} 不是本次运行的结果。它不是 Boxwright 写入的、已被编辑，或正在其他程序中打开。新文件为 {name}。</translation>
</message>
<message>
<source>{path} also holds images from an earlier run, which may be the only copies.</source>
<translation>{path} 还包含先前运行的图片，它们可能是仅存的副本。</translation>
</message>
<message>
<source>{path} is from an earlier run, and could not be removed.</source>
<translation>{path} 来自先前的运行，且无法删除。</translation>
</message>
<message numerus="yes">
<source>{count:,} seconds</source>
<translation>
<numerusform>{count:,} 秒</numerusform>
</translation>
</message>
<message>
<source>Source</source>
<translation>来源</translation>
</message>
<message>
<source>Seconds observed</source>
<translation>观测秒数</translation>
</message>
<message>
<source>Over time</source>
<translation>随时间变化</translation>
</message>
<message>
<source>{name}: crossings every {time}</source>
<translation>{name}：每 {time}的过线次数</translation>
</message>
<message numerus="yes">
<source>{count:,} hours</source>
<translation>
<numerusform>{count:,} 小时</numerusform>
</translation>
</message>
<message numerus="yes">
<source>{count:,} minutes</source>
<translation>
<numerusform>{count:,} 分钟</numerusform>
</translation>
</message>
<message>
<source>{name}: entries every {time}</source>
<translation>{name}：每 {time}的进入次数</translation>
</message>
<message>
<source>New objects every {time}</source>
<translation>每 {time}的新目标数</translation>
</message>
<message numerus="yes">
<source>The spreadsheet has {count:,} more events.</source>
<translation>
<numerusform>电子表格中还有 {count:,} 个事件。</numerusform>
</translation>
</message>
<message>
<source>Began</source>
<translation>开始时间</translation>
</message>
<message>
<source>seconds inside</source>
<translation>停留秒数</translation>
</message>
<message>
<source>Where</source>
<translation>位置</translation>
</message>
<message>
<source>Clips</source>
<translation>视频</translation>
</message>
<message>
<source>Notes</source>
<translation>备注</translation>
</message>
<message>
<source>Clip</source>
<translation>视频</translation>
</message>
<message>
<source>Seconds</source>
<translation>秒数</translation>
</message>
<message>
<source>Problem</source>
<translation>问题</translation>
</message>
<message>
<source>exited</source>
<translation>离开</translation>
</message>
<message>
<source>Time</source>
<translation>时间</translation>
</message>
<message>
<source>Frame</source>
<translation>帧</translation>
</message>
<message>
<source>Event</source>
<translation>事件</translation>
</message>
<message>
<source>Track</source>
<translation>轨迹</translation>
</message>
<message>
<source>Seconds stayed</source>
<translation>停留秒数</translation>
</message>
<message>
<source>in all</source>
<translation>合计</translation>
</message>
<message>
<source>{share:.0%} of the objects under {side} px at image size {size} are missed. Train at a larger size, or on tiles.</source>
<translation>在图像尺寸 {size} 下，小于 {side} 像素的目标有 {share:.0%} 被漏检。请用更大的尺寸或切片来训练。</translation>
</message>
<message>
<source>“{name}” is the weakest class. Label more images that show it.</source>
<translation>“{name}”是最弱的类别。请多标注一些含有它的图片。</translation>
</message>
<message>
<source>It does well on every class. Try it on new pictures in Detect, and send back those that it gets wrong.</source>
<translation>各个类别都表现良好。请在“检测”页用新图片试试，并把出错的送回项目。</translation>
</message>
<message numerus="yes">
<source>The model is sure of {count:,} objects that have no label. The labels may be at fault: see “Found, but no label”.</source>
<translation>
<numerusform>模型确信有 {count:,} 个对象没有标注。可能是标注有误：请查看“已找到，但无标注”。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>Only {count:,} images check the model, so its score is rough. Boxwright keeps back one in five of the images that you label.</source>
<translation>
<numerusform>只有 {count:,} 张图像用于检验模型，因此得分只是粗略值。Boxwright 会从你标注的图像中每五张留出一张。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>“{first}” and “{second}” were confused {count:,} times. Check their labels, and add examples of both.</source>
<translation>
<numerusform>“{first}”和“{second}”被混淆了 {count:,} 次。请检查它们的标注，并为两者补充样本。</numerusform>
</translation>
</message>
<message>
<source>The score is still uncertain. Label more images to firm it up.</source>
<translation>分数还不够可靠。多标注一些图片会更准确。</translation>
</message>
<message>
<source>No class stands out. Label more images, or train for longer with Best.</source>
<translation>没有特别弱的类别。请标注更多图片，或用“最佳”训练更久。</translation>
</message>
<message numerus="yes">
<source>An audit needs {least} labelled images. Label {count} more.</source>
<translation>
<numerusform>审核需要 {least} 张已标注的图片。请再标注 {count} 张。</numerusform>
</translation>
</message>
<message>
<source>Too few of the labelled images have boxes for an audit.</source>
<translation>已标注的图片中带框的太少，无法审核。</translation>
</message>
<message>
<source>Auditing</source>
<translation>正在审核</translation>
</message>
<message>
<source>“{better}” is better than “{worse}”.</source>
<translation>“{better}”优于“{worse}”。</translation>
</message>
<message>
<source>These images cannot tell which of the two runs is better.</source>
<translation>这些图像无法判断两次训练哪个更好。</translation>
</message>
<message>
<source>{name} {first} against {second}</source>
<translation>{name} {first} 对 {second}</translation>
</message>
<message>
<source>What differed: {differences}.</source>
<translation>不同之处：{differences}。</translation>
</message>
<message>
<source>They had the same settings and as many labels.</source>
<translation>两者的设置和标注数量相同。</translation>
</message>
<message>
<source>labelled images</source>
<translation>已标注图像</translation>
</message>
<message>
<source>boxes</source>
<translation>框</translation>
</message>
<message>
<source>unlabelled images</source>
<translation>未标注图像</translation>
</message>
<message>
<source>classes</source>
<translation>类别</translation>
</message>
<message>
<source>network</source>
<translation>网络</translation>
</message>
<message>
<source>starting weights</source>
<translation>初始权重</translation>
</message>
<message>
<source>image size</source>
<translation>图像尺寸</translation>
</message>
<message>
<source>tile size</source>
<translation>分块尺寸</translation>
</message>
<message>
<source>length</source>
<translation>长度</translation>
</message>
<message>
<source>finished</source>
<translation>已完成</translation>
</message>
<message>
<source>batch</source>
<translation>批大小</translation>
</message>
<message>
<source>seed</source>
<translation>随机种子</translation>
</message>
<message>
<source>optimizer</source>
<translation>优化器</translation>
</message>
<message>
<source>random weights</source>
<translation>随机权重</translation>
</message>
<message numerus="yes">
<source>{count:,} images</source>
<translation>
<numerusform>{count:,} 张图片</numerusform>
</translation>
</message>
<message>
<source>{count:g} minutes</source>
<translation>{count:g} 分钟</translation>
</message>
<message>
<source>yes</source>
<translation>是</translation>
</message>
<message>
<source>no</source>
<translation>否</translation>
</message>
<message>
<source>These figures are too good: they rest on boxes that a model suggested.</source>
<translation>这些指标偏高：它们依据的框来自模型的建议。</translation>
</message>
<message>
<source>A score takes images that you labelled yourself, and that the model has not trained on. Label about {count:,} more: some of them will come without suggestions.</source>
<translation>评分需要您亲手标注、且模型没有训练过的图片。请再标注约 {count:,} 张，其中一些不会提供建议。</translation>
</message>
<message numerus="yes">
<source>{count:,} images cannot be read, and are left out.</source>
<translation>
<numerusform>{count:,} 张图片无法读取，已略去。</numerusform>
</translation>
</message>
<message>
<source>The {split} split has no labelled boxes to score the model on.</source>
<translation>{split} 划分中没有可用于评分的框。</translation>
</message>
<message numerus="yes">
<source>{count:,} images are not scored, since a model suggested their boxes.</source>
<translation>
<numerusform>{count:,} 张图片未参与评分，因为它们的框来自模型的建议。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>There are too few images for a score. Label {count:,} more, and train again.</source>
<translation>
<numerusform>图片太少，无法评分。请再标注 {count:,} 张，然后重新训练。</numerusform>
</translation>
</message>
<message>
<source>The model knows none of the project's classes. It knows: {names}.</source>
<translation>模型不认识项目中的任何类别。它认识的是：{names}。</translation>
</message>
<message>
<source>Scoring</source>
<translation>正在评分</translation>
</message>
<message>
<source>Not scored, as the model does not know them: {names}.</source>
<translation>模型不认识以下类别，未予评分：{names}。</translation>
</message>
<message>
<source>The file is missing.</source>
<translation>文件已丢失。</translation>
</message>
<message>
<source>resize a box</source>
<translation>调整框的大小</translation>
</message>
<message>
<source>The labels here have changed, or the object has a box already. Open it in Label.</source>
<translation>这里的标注已更改，或该目标已有框。请在“标注”页打开。</translation>
</message>
<message>
<source>The Train page's mAP50 of {score:.2f} is from other images or labels.</source>
<translation>“训练”页的 mAP50（{score:.2f}）基于其他图片或标注。</translation>
</message>
<message>
<source>This run has not finished. Let it do so before you blame the labels.</source>
<translation>这次训练尚未完成。请先让它完成，再判断标注是否有问题。</translation>
</message>
<message>
<source>The Train page's mAP50 of {score:.2f} was an estimate during the run.</source>
<translation>“训练”页的 mAP50（{score:.2f}）是训练期间的估计值。</translation>
</message>
<message>
<source>No fair score yet.</source>
<translation>还没有可信的分数。</translation>
</message>
<message>
<source>Train for longer, from the published weights, and label more images.</source>
<translation>请从官方权重开始、训练更久，并标注更多图片。</translation>
</message>
<message>
<source>Finds {part} of {whole} {things}.</source>
<translation>每 {whole} 个{things}能找到 {part} 个。</translation>
</message>
<message>
<source>{count} in 10 of its finds are wrong.</source>
<translation>每 10 个检测结果中有 {count} 个是错的。</translation>
</message>
<message>
<source>“{name}”</source>
<translation>“{name}”</translation>
</message>
<message>
<source>objects</source>
<translation>目标</translation>
</message>
<message>
<source>unreliable</source>
<translation>不可靠</translation>
</message>
<message>
<source>Finds all {things}.</source>
<translation>能找到所有{things}。</translation>
</message>
<message>
<source>Finds almost no {things}.</source>
<translation>几乎找不到{things}。</translation>
</message>
<message>
<source>None of its finds is wrong.</source>
<translation>检测结果全部正确。</translation>
</message>
<message>
<source>1 in {count:,} of its finds is wrong.</source>
<translation>每 {count:,} 个检测结果中有 1 个是错的。</translation>
</message>
<message>
<source>Nearly all of its finds are wrong.</source>
<translation>检测结果几乎全是错的。</translation>
</message>
<message>
<source>Its counts cannot be relied on yet.</source>
<translation>它的计数还不可靠。</translation>
</message>
<message>
<source>Counts are within {margin}.</source>
<translation>计数误差在 {margin} 以内。</translation>
</message>
<message>
<source>Counts of “{name}” are within {margin}.</source>
<translation>“{name}”的计数误差在 {margin} 以内。</translation>
</message>
<message>
<source>Counts are within {least} for “{best}”, and within {most} for “{worst}”.</source>
<translation>“{best}”的计数误差在 {least} 以内，“{worst}”的在 {most} 以内。</translation>
</message>
<message>
<source>Finds nothing yet.</source>
<translation>目前还找不到任何目标。</translation>
</message>
<message>
<source>Counts of {names} cannot be relied on yet.</source>
<translation>{names}的计数还不可靠。</translation>
</message>
<message>
<source>They call “{ours}” “{theirs}”. It keeps your name.</source>
<translation>对方把“{ours}”称为“{theirs}”。仍沿用您的名称。</translation>
</message>
<message>
<source>Two classes are now called “{name}”, so they become one.</source>
<translation>现在有两个类别都叫“{name}”，因此合并为一个。</translation>
</message>
<message>
<source>Copying</source>
<translation>正在复制</translation>
</message>
<message>
<source>before a merge</source>
<translation>合并前</translation>
</message>
<message>
<source>merge</source>
<translation>合并</translation>
</message>
<message>
<source>They started or ended tracks.</source>
<translation>对方新建或结束了轨迹。</translation>
</message>
<message>
<source>Its file is missing, so it has only its labels until a later merge.</source>
<translation>其文件缺失，因此在之后的合并之前只有标注。</translation>
</message>
<message numerus="yes">
<source>They changed the labels of {count:,} images: {names}.</source>
<translation>
<numerusform>对方更改了 {count:,} 张图片的标注：{names}。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>They added {count:,} images.</source>
<translation>
<numerusform>对方添加了 {count:,} 张图片。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>They removed {count:,} images.</source>
<translation>
<numerusform>对方移除了 {count:,} 张图片。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>They changed the split of {count:,} images.</source>
<translation>
<numerusform>对方更改了 {count:,} 张图片的划分。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>They have {count:,} files that you were missing.</source>
<translation>
<numerusform>对方有 {count:,} 个你缺少的文件。</numerusform>
</translation>
</message>
<message>
<source>New classes: {names}.</source>
<translation>新类别：{names}。</translation>
</message>
<message>
<source>Classes that they removed: {names}.</source>
<translation>对方删除的类别：{names}。</translation>
</message>
<message>
<source>“{old}” is renamed “{new}”.</source>
<translation>“{old}”重命名为“{new}”。</translation>
</message>
<message>
<source>“{old}” is merged into “{new}”.</source>
<translation>“{old}”并入“{new}”。</translation>
</message>
<message>
<source>“{name}” gets their colour.</source>
<translation>“{name}”改用对方的颜色。</translation>
</message>
<message>
<source>Packing</source>
<translation>正在打包</translation>
</message>
<message>
<source>{path} is not a packed project.</source>
<translation>{path} 不是打包的项目。</translation>
</message>
<message>
<source>{path} exists already. Choose another name.</source>
<translation>{path} 已存在。请换一个名称。</translation>
</message>
<message>
<source>{path} is a pack that this project has not merged. Merge it first, or choose another name.</source>
<translation>{path} 是本项目尚未合并的打包文件。请先合并，或另选一个名称。</translation>
</message>
<message>
<source>Preparing</source>
<translation>正在准备</translation>
</message>
<message>
<source>It is missing, so only its labels are packed.</source>
<translation>文件已丢失，因此只打包了它的标注。</translation>
</message>
<message>
<source>A project cannot be merged with itself.</source>
<translation>项目不能与自身合并。</translation>
</message>
<message>
<source>pack</source>
<translation>打包</translation>
</message>
<message>
<source>This computer has an NVIDIA card that torch cannot use. Install torch's CUDA build, as docs/gpu.md describes, and update the card's driver.</source>
<translation>这台电脑有 NVIDIA 显卡，但 torch 无法使用。请按 docs/gpu.md 安装 CUDA 版 torch，并更新显卡驱动。</translation>
</message>
<message>
<source>torchvision cannot use the card, which slows detection. Install its CUDA build together with torch's, as docs/gpu.md describes.</source>
<translation>torchvision 无法使用显卡，检测会变慢。请按 docs/gpu.md 同时安装 CUDA 版的 torchvision 和 torch。</translation>
</message>
<message>
<source>This computer has an NVIDIA card that is not used. Click “Use your NVIDIA card…” at the bottom of the window.</source>
<translation>这台电脑的 NVIDIA 显卡尚未启用。请点击窗口底部的“使用 NVIDIA 显卡…”。</translation>
</message>
<message>
<source>System</source>
<translation>系统</translation>
</message>
<message>
<source>Trains on</source>
<translation>训练设备</translation>
</message>
<message>
<source>not installed</source>
<translation>未安装</translation>
</message>
<message>
<source>A library does not load: {error}. Install Boxwright again.</source>
<translation>有一个库无法加载：{error}。请重新安装 Boxwright。</translation>
</message>
<message>
<source>Nothing is wrong.</source>
<translation>一切正常。</translation>
</message>
<message>
<source>The download failed. Check the connection, and try again.</source>
<translation>下载失败。请检查网络后重试。</translation>
</message>
<message>
<source>What was downloaded could not be installed.</source>
<translation>下载的内容无法安装。</translation>
</message>
<message>
<source>What was downloaded does not work on this computer, and was removed again.</source>
<translation>下载的内容无法在这台电脑上运行，已移除。</translation>
</message>
<message>
<source>This needs {size:.1f} GB of free space on the drive of {folder}.</source>
<translation>{folder} 所在的磁盘需要 {size:.1f} GB 可用空间。</translation>
</message>
<message>
<source>Downloading</source>
<translation>正在下载</translation>
</message>
<message>
<source>Installing</source>
<translation>正在安装</translation>
</message>
<message>
<source>Another Boxwright window is already fetching this.</source>
<translation>另一个 Boxwright 窗口已在下载此内容。</translation>
</message>
<message>
<source>Checking</source>
<translation>正在检查</translation>
</message>
<message>
<source>This takes two models by Meta, DINOv2 and SAM 2.1 (Apache-2.0). They are {size:,} MB, and come once from huggingface.co. Your images stay on this computer.</source>
<translation>这需要 Meta 的两个模型：DINOv2 和 SAM 2.1（Apache-2.0）。它们共 {size:,} MB，只需从 huggingface.co 下载一次。你的图像不会离开这台电脑。</translation>
</message>
<message>
<source>Boxwright cannot train on the {card}.</source>
<translation>Boxwright 无法用 {card} 训练。</translation>
</message>
<message>
<source>The driver of the {card} is too old. Update it from nvidia.com, and try again.</source>
<translation>{card} 的驱动太旧。请从 nvidia.com 更新后重试。</translation>
</message>
<message>
<source>NVIDIA's driver reports no card. Update it from nvidia.com, and try again.</source>
<translation>NVIDIA 驱动没有找到显卡。请从 nvidia.com 更新驱动后重试。</translation>
</message>
<message>
<source>{count:.1f} hours</source>
<translation>{count:.1f} 小时</translation>
</message>
<message numerus="yes">
<source>{count} seconds</source>
<translation>
<numerusform>{count} 秒</numerusform>
</translation>
</message>
<message numerus="yes">
<source>{count} minutes</source>
<translation>
<numerusform>{count} 分钟</numerusform>
</translation>
</message>
<message>
<source>The classic network starts from nothing, so it needs more images and more time.</source>
<translation>经典网络从零开始学习，因此需要更多图片和时间。</translation>
</message>
<message>
<source>the published weights</source>
<translation>官方权重</translation>
</message>
<message numerus="yes">
<source>Trains {network} from {origin} on {count:,} images.</source>
<translation>
<numerusform>从{origin}开始，用 {count:,} 张图片训练 {network}。</numerusform>
</translation>
</message>
<message>
<source>At {side} px on {device}, it takes about {time}.</source>
<translation>以 {side} 像素在 {device} 上运行，约需 {time}。</translation>
</message>
<message>
<source>Too few boxes to learn well: {names}. Label {count} or more of each.</source>
<translation>框太少，难以学好：{names}。请每类至少标注 {count} 个。</translation>
</message>
<message numerus="yes">
<source>{count:,} more check it.</source>
<translation>
<numerusform>另有 {count:,} 张用于验证。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>It then also learns from up to {count:,} unlabelled images.</source>
<translation>
<numerusform>之后还会从最多 {count:,} 张未标注图像中学习。</numerusform>
</translation>
</message>
<message>
<source>The objects are tiny, so it works on tiles.</source>
<translation>目标很小，因此使用切片。</translation>
</message>
<message>
<source>This computer is busy now, which can make that many times longer.</source>
<translation>这台电脑现在很忙，所需时间可能会长好几倍。</translation>
</message>
<message>
<source>These weights may have seen your validation images, so scores may be inflated.</source>
<translation>这些权重可能见过您的验证图片，分数可能虚高。</translation>
</message>
<message>
<source>They do not know: {names}.</source>
<translation>它们不认识：{names}。</translation>
</message>
<message>
<source>Nothing is labelled yet. Draw boxes on 20 images or so, then come back.</source>
<translation>还没有任何标注。请先给 20 张左右的图片画框，再回到这里。</translation>
</message>
<message>
<source>The labelled images' files are missing. Open one in Label to find them.</source>
<translation>已标注图片的文件丢失。请在“标注”页打开一张来找回它们。</translation>
</message>
<message>
<source>the classic {name}</source>
<translation>{name}（经典版）</translation>
</message>
<message>
<source>it misses most objects</source>
<translation>它会漏掉大多数对象</translation>
</message>
<message>
<source>it finds some objects, and misses or misnames many</source>
<translation>它能找到一些对象，但漏掉或认错的很多</translation>
</message>
<message>
<source>it finds most objects, with some mistakes</source>
<translation>它能找到大多数对象，但有一些错误</translation>
</message>
<message>
<source>it finds nearly all objects, with few mistakes</source>
<translation>它几乎能找到所有对象，错误很少</translation>
</message>
<message>
<source>it finds nearly all objects, and is rarely wrong</source>
<translation>它几乎能找到所有对象，极少出错</translation>
</message>
<message>
<source>On images that the model has not trained on, {grade}: a score of {score:.2f} of 1.</source>
<translation>在模型没有训练过的图像上，{grade}：得分 {score:.2f}（满分 1）。</translation>
</message>
<message>
<source>So far, on images that it has not trained on, {grade}: {score:.2f} of 1.</source>
<translation>目前在它没有训练过的图像上，{grade}：{score:.2f}（满分 1）。</translation>
</message>
<message>
<source>This model has no score, as no images could be kept back to check it.</source>
<translation>此模型没有得分，因为无法留出图像来检验它。</translation>
</message>
<message>
<source>The model has not been checked yet.</source>
<translation>模型尚未经过检验。</translation>
</message>
<message>
<source>Getting ready</source>
<translation>正在准备</translation>
</message>
<message>
<source>Their files are missing.</source>
<translation>它们的文件已丢失。</translation>
</message>
<message>
<source>Label some first.</source>
<translation>请先标注一些。</translation>
</message>
<message>
<source>There are no labelled images to train on. {cause}</source>
<translation>没有可用于训练的已标注图片。{cause}</translation>
</message>
<message>
<source>The run in {folder} is training right now.</source>
<translation>{folder} 中的训练正在进行。</translation>
</message>
<message>
<source>The model has learned from your newest labels.</source>
<translation>模型已学习了您最新的标注。</translation>
</message>
<message>
<source>discard fixes</source>
<translation>放弃修正</translation>
</message>
<message>
<source>Stopped. Choose the photos again to go on.</source>
<translation>已停止。重新选择这些照片即可继续。</translation>
</message>
<message>
<source>Undone: {edit}.</source>
<translation>已撤销：{edit}。</translation>
</message>
<message>
<source>Redone: {edit}.</source>
<translation>已重做：{edit}。</translation>
</message>
<message>
<source>A video is still being counted. If you stop, its count will have to start again.</source>
<translation>视频仍在计数中。如果停止，它的计数将需要重新开始。</translation>
</message>
<message>
<source>Training</source>
<translation>训练</translation>
</message>
<message>
<source>the disk is full. Free some space and try again.</source>
<translation>磁盘已满。请腾出空间后重试。</translation>
</message>
<message>
<source>it is read-only, or it was moved while open.</source>
<translation>它是只读的，或在打开期间被移动了。</translation>
</message>
<message>
<source>its folder is read-only or gone. Is the drive connected?</source>
<translation>所在文件夹只读或已不存在。磁盘是否已连接？</translation>
</message>
<message>
<source>the drive did not answer, or is full. Is it connected?</source>
<translation>磁盘没有响应或已满。它是否已连接？</translation>
</message>
<message>
<source>another program is writing to it. Try again in a moment.</source>
<translation>另一个程序正在写入。请稍后重试。</translation>
</message>
<message>
<source>{path} is gone. Is its drive connected?</source>
<translation>{path} 已不存在。所在磁盘是否已连接？</translation>
</message>
<message>
<source>{path} cannot be used: {cause}</source>
<translation>无法使用 {path}：{cause}</translation>
</message>
<message>
<source>{path} is damaged: {error}.</source>
<translation>{path} 已损坏：{error}。</translation>
</message>
<message>
<source>before upgrade</source>
<translation>升级前</translation>
</message>
<message>
<source>{path} was made by a newer Boxwright. Update to open it.</source>
<translation>{path} 由更新版本的 Boxwright 创建。请更新后再打开。</translation>
</message>
<message>
<source>{path} is damaged: it holds no project.</source>
<translation>{path} 已损坏：其中没有项目。</translation>
</message>
<message>
<source>Upgrading {path} failed. It is unchanged.</source>
<translation>升级 {path} 失败。文件未被更改。</translation>
</message>
<message>
<source>Project</source>
<translation>项目</translation>
</message>
<message>
<source>Images</source>
<translation>图片</translation>
</message>
<message>
<source>View</source>
<translation>视图</translation>
</message>
<message>
<source>With a model</source>
<translation>使用模型</translation>
</message>
<message>
<source>In a clip</source>
<translation>在视频中</translation>
</message>
<message>
<source>New project…</source>
<translation>新建项目…</translation>
</message>
<message>
<source>Open project…</source>
<translation>打开项目…</translation>
</message>
<message>
<source>Label a video…</source>
<translation>标注视频…</translation>
</message>
<message>
<source>Add a folder…</source>
<translation>添加文件夹…</translation>
</message>
<message>
<source>Import a zip or label file…</source>
<translation>导入压缩包或标注文件…</translation>
</message>
<message>
<source>Export…</source>
<translation>导出…</translation>
</message>
<message>
<source>Pack for a colleague…</source>
<translation>打包给同事…</translation>
</message>
<message>
<source>Merge a colleague's work…</source>
<translation>合并同事的工作…</translation>
</message>
<message>
<source>Restore a backup…</source>
<translation>恢复备份…</translation>
</message>
<message>
<source>Close project</source>
<translation>关闭项目</translation>
</message>
<message>
<source>Quit</source>
<translation>退出</translation>
</message>
<message>
<source>Undo</source>
<translation>撤销</translation>
</message>
<message>
<source>Redo</source>
<translation>重做</translation>
</message>
<message>
<source>Go to a page</source>
<translation>切换页面</translation>
</message>
<message>
<source>Leave the canvas for the next control</source>
<translation>从画布移到下一个控件</translation>
</message>
<message>
<source>Keys</source>
<translation>快捷键</translation>
</message>
<message>
<source>Manual</source>
<translation>使用手册</translation>
</message>
<message>
<source>About Boxwright</source>
<translation>关于 Boxwright</translation>
</message>
<message>
<source>Previous image</source>
<translation>上一张</translation>
</message>
<message>
<source>Next image</source>
<translation>下一张</translation>
</message>
<message>
<source>Next unlabelled image</source>
<translation>下一张未标注的图片</translation>
</message>
<message>
<source>Nothing here</source>
<translation>无目标</translation>
</message>
<message>
<source>Unfinished</source>
<translation>未完成</translation>
</message>
<message>
<source>Copy the previous image's boxes</source>
<translation>复制上一张图片的框</translation>
</message>
<message>
<source>New box</source>
<translation>新建框</translation>
</message>
<message>
<source>Choose a class</source>
<translation>选择类别</translation>
</message>
<message>
<source>Find or make a class</source>
<translation>查找或新建类别</translation>
</message>
<message>
<source>Next or previous box</source>
<translation>下一个或上一个框</translation>
</message>
<message>
<source>Select all</source>
<translation>全选</translation>
</message>
<message>
<source>Nudge</source>
<translation>微移</translation>
</message>
<message>
<source>Nudge ten times as far</source>
<translation>微移十倍距离</translation>
</message>
<message>
<source>Resize</source>
<translation>调整大小</translation>
</message>
<message>
<source>Copy</source>
<translation>复制</translation>
</message>
<message>
<source>Paste</source>
<translation>粘贴</translation>
</message>
<message>
<source>Duplicate</source>
<translation>创建副本</translation>
</message>
<message>
<source>Delete or reject</source>
<translation>删除或拒绝</translation>
</message>
<message>
<source>Cancel or deselect</source>
<translation>取消或取消选择</translation>
</message>
<message>
<source>Fit to the window</source>
<translation>适应窗口</translation>
</message>
<message>
<source>Zoom in</source>
<translation>放大</translation>
</message>
<message>
<source>Zoom out</source>
<translation>缩小</translation>
</message>
<message>
<source>Keep the zoom across images</source>
<translation>切换图片时保持缩放</translation>
</message>
<message>
<source>Hide names</source>
<translation>隐藏名称</translation>
</message>
<message>
<source>Accept all and go on</source>
<translation>全部接受并继续</translation>
</message>
<message>
<source>Reject all and go on</source>
<translation>全部拒绝并继续</translation>
</message>
<message>
<source>Accept the selected</source>
<translation>接受所选</translation>
</message>
<message>
<source>Click to box</source>
<translation>点击成框</translation>
</message>
<message>
<source>Play or pause</source>
<translation>播放或暂停</translation>
</message>
<message>
<source>Send the frame to the project</source>
<translation>将此帧送入项目</translation>
</message>
<message>
<source>Accept up to here</source>
<translation>接受到此处</translation>
</message>
<message>
<source>End the track here</source>
<translation>在此结束轨迹</translation>
</message>
<message>
<source>Follow the selected boxes</source>
<translation>跟踪所选的框</translation>
</message>
<message>
<source>Draw a box</source>
<translation>画框</translation>
</message>
<message>
<source>Drag</source>
<translation>拖动</translation>
</message>
<message>
<source>Move or resize</source>
<translation>移动或调整大小</translation>
</message>
<message>
<source>Click, then drag</source>
<translation>点击后拖动</translation>
</message>
<message>
<source>Select many</source>
<translation>多选</translation>
</message>
<message>
<source>Shift+drag or click</source>
<translation>Shift+拖动或点击</translation>
</message>
<message>
<source>Zoom</source>
<translation>缩放</translation>
</message>
<message>
<source>Wheel</source>
<translation>滚轮</translation>
</message>
<message>
<source>Pan</source>
<translation>平移</translation>
</message>
<message>
<source>Right or Space+drag</source>
<translation>右键或空格+拖动</translation>
</message>
<message>
<source>Something went wrong inside Boxwright. Your labels are saved, and you can go on working. The details are also in {file}.</source>
<translation>Boxwright 内部出错了。您的标注已保存，可以继续工作。详细信息也记录在 {file} 中。</translation>
</message>
<message>
<source>Copy the details</source>
<translation>复制详细信息</translation>
</message>
<message>
<source>move boxes</source>
<translation>移动框</translation>
</message>
<message>
<source>Canvas</source>
<translation>画布</translation>
</message>
<message>
<source>Backing up</source>
<translation>正在备份</translation>
</message>
<message>
<source>Done: {edit}. Undo takes it back.</source>
<translation>已完成：{edit}。可以撤销。</translation>
</message>
<message>
<source>Download</source>
<translation>下载</translation>
</message>
<message>
<source>Choose a folder…</source>
<translation>选择文件夹…</translation>
</message>
<message>
<source>A folder with DINOv2 and SAM 2.1</source>
<translation>包含 DINOv2 和 SAM 2.1 的文件夹</translation>
</message>
<message>
<source>The model is in {path}. A colleague opens it with Just detect.</source>
<translation>模型已保存在 {path}。同事可以通过“直接检测”打开它。</translation>
</message>
<message>
<source>Save this model</source>
<translation>保存此模型</translation>
</message>
<message>
<source>It has the stock YOLOv5 layout, so code written for YOLOv5 runs it.</source>
<translation>它采用原版 YOLOv5 的布局，为 YOLOv5 编写的代码可以直接运行。</translation>
</message>
<message>
<source>Take any batch and image size</source>
<translation>接受任意批量和图像尺寸</translation>
</message>
<message>
<source>Export as ONNX</source>
<translation>导出为 ONNX</translation>
</message>
<message>
<source>Choose where…</source>
<translation>选择位置…</translation>
</message>
<message>
<source>{path} is written. It was loaded again, and its raw output matches the model's.</source>
<translation>已写入 {path}。重新加载后，其原始输出与模型一致。</translation>
</message>
<message>
<source>The images are split anew. Train again for a true score.</source>
<translation>图片已重新划分。请重新训练以得到真实的分数。</translation>
</message>
<message>
<source>Splitting</source>
<translation>正在划分</translation>
</message>
<message>
<source>Open the folder</source>
<translation>打开文件夹</translation>
</message>
<message>
<source>… and {count:,} more.</source>
<translation>…还有 {count:,} 条。</translation>
</message>
<message>
<source>Cancel</source>
<translation>取消</translation>
</message>
<message>
<source>All files</source>
<translation>所有文件</translation>
</message>
<message>
<source>Find by name</source>
<translation>按名称查找</translation>
</message>
<message>
<source>Any state</source>
<translation>任意状态</translation>
</message>
<message>
<source>Any split</source>
<translation>任意划分</translation>
</message>
<message>
<source>Any class</source>
<translation>任意类别</translation>
</message>
<message>
<source>1 box</source>
<translation>1 个框</translation>
</message>
<message>
<source>2 to 9 boxes</source>
<translation>2 到 9 个框</translation>
</message>
<message>
<source>Any count</source>
<translation>任意数量</translation>
</message>
<message>
<source>Under 8 px</source>
<translation>小于 8 像素</translation>
</message>
<message>
<source>8 to 32 px</source>
<translation>8 到 32 像素</translation>
</message>
<message>
<source>32 to 96 px</source>
<translation>32 到 96 像素</translation>
</message>
<message>
<source>Any size</source>
<translation>任意大小</translation>
</message>
<message>
<source>By name</source>
<translation>按名称</translation>
</message>
<message>
<source>By name, reversed</source>
<translation>按名称倒序</translation>
</message>
<message>
<source>By state</source>
<translation>按状态</translation>
</message>
<message>
<source>By split</source>
<translation>按划分</translation>
</message>
<message>
<source>By class</source>
<translation>按类别</translation>
</message>
<message>
<source>Most boxes first</source>
<translation>框多的在前</translation>
</message>
<message>
<source>Fewest boxes first</source>
<translation>框少的在前</translation>
</message>
<message>
<source>Smallest box first</source>
<translation>框小的在前</translation>
</message>
<message>
<source>Largest boxes first</source>
<translation>框大的在前</translation>
</message>
<message>
<source>Order</source>
<translation>排序</translation>
</message>
<message>
<source>Show all</source>
<translation>显示全部</translation>
</message>
<message>
<source>10 or more</source>
<translation>10 个或更多</translation>
</message>
<message>
<source>Over 96 px</source>
<translation>大于 96 像素</translation>
</message>
<message>
<source>Filtered</source>
<translation>已筛选</translation>
</message>
<message>
<source>Unlabelled</source>
<translation>未标注</translation>
</message>
<message>
<source>Excluded</source>
<translation>已排除</translation>
</message>
<message>
<source>Validation</source>
<translation>验证</translation>
</message>
<message>
<source>Test</source>
<translation>测试</translation>
</message>
<message>
<source>Cannot be read</source>
<translation>无法读取</translation>
</message>
<message>
<source>Nothing to show. Add images, or widen the filter.</source>
<translation>没有可显示的内容。请添加图片或放宽筛选条件。</translation>
</message>
<message>
<source>{count:,} selected</source>
<translation>已选 {count:,} 项</translation>
</message>
<message>
<source>Images and boxes</source>
<translation>图片和框</translation>
</message>
<message>
<source>Not by their look</source>
<translation>不按外观排序</translation>
</message>
<message>
<source>Similar ones together</source>
<translation>相似的放在一起</translation>
</message>
<message>
<source>Least like their class first</source>
<translation>最不像本类别的在前</translation>
</message>
<message>
<source>Order of boxes</source>
<translation>框的顺序</translation>
</message>
<message>
<source>Change the selected</source>
<translation>更改所选</translation>
</message>
<message>
<source>Boxwright can sort boxes by what they look like.</source>
<translation>Boxwright 可以按外观对框排序。</translation>
</message>
<message numerus="yes">
<source>{count:,} boxes</source>
<translation>
<numerusform>{count:,} 个框</numerusform>
</translation>
</message>
<message>
<source>Sorting boxes</source>
<translation>正在对框排序</translation>
</message>
<message>
<source>Let Boxwright choose</source>
<translation>由 Boxwright 决定</translation>
</message>
<message>
<source>Move to a split</source>
<translation>移到划分</translation>
</message>
<message>
<source>Exclude from training</source>
<translation>不用于训练</translation>
</message>
<message>
<source>Include again</source>
<translation>重新用于训练</translation>
</message>
<message>
<source>Remove from the project (the files stay)</source>
<translation>从项目中移除（文件保留）</translation>
</message>
<message>
<source>Select some first: click, Shift+click or Ctrl+A.</source>
<translation>请先选择：点击、Shift+点击或 Ctrl+A。</translation>
</message>
<message>
<source>Delete</source>
<translation>删除</translation>
</message>
<message>
<source>Resolution</source>
<translation>分辨率</translation>
</message>
<message>
<source>Capture (Space)</source>
<translation>拍摄（空格）</translation>
</message>
<message>
<source>Capture every</source>
<translation>定时拍摄</translation>
</message>
<message>
<source>Pictures from a camera</source>
<translation>用摄像头拍照</translation>
</message>
<message>
<source>Done</source>
<translation>完成</translation>
</message>
<message>
<source>Looking for cameras…</source>
<translation>正在查找摄像头…</translation>
</message>
<message>
<source>No camera was found. Plug one in, and try again.</source>
<translation>没有找到摄像头。请连接后重试。</translation>
</message>
<message>
<source>{width}×{height}  ·  {count:,} taken</source>
<translation>{width}×{height}  ·  已拍 {count:,} 张</translation>
</message>
<message>
<source>Opening {name}…</source>
<translation>正在打开 {name}…</translation>
</message>
<message>
<source>Boxes by class and split</source>
<translation>各类别和划分的框数</translation>
</message>
<message>
<source>Box sizes</source>
<translation>框的大小</translation>
</message>
<message>
<source>width, % of the image</source>
<translation>宽度，占图片的 %</translation>
</message>
<message>
<source>height, %</source>
<translation>高度，%</translation>
</message>
<message>
<source>Box centres</source>
<translation>框的中心</translation>
</message>
<message>
<source>across, % of the image</source>
<translation>横向位置，占图片的 %</translation>
</message>
<message>
<source>down, %</source>
<translation>纵向位置，%</translation>
</message>
<message>
<source>No split yet</source>
<translation>尚未划分</translation>
</message>
<message>
<source>Checking every image…</source>
<translation>正在检查每张图片…</translation>
</message>
<message>
<source>Nothing was found that would spoil training.</source>
<translation>没有发现会影响训练的问题。</translation>
</message>
<message numerus="yes">
<source>Show {count:,} images</source>
<translation>
<numerusform>显示 {count:,} 张图片</numerusform>
</translation>
</message>
<message>
<source>Check again</source>
<translation>重新检查</translation>
</message>
<message>
<source>Split anew</source>
<translation>重新划分</translation>
</message>
<message numerus="yes">
<source>{count:,} frames, about {size:,} MB</source>
<translation>
<numerusform>{count:,} 帧，约 {size:,} MB</numerusform>
</translation>
</message>
<message>
<source>The nearest step in whole frames is {seconds} s, so that is used.</source>
<translation>按整帧计算，最接近的间隔是 {seconds} 秒，因此采用此间隔。</translation>
</message>
<message>
<source>One frame every</source>
<translation>取帧间隔</translation>
</message>
<message>
<source>Skip frames in which nothing has changed</source>
<translation>跳过没有变化的帧</translation>
</message>
<message>
<source>Frames of a video</source>
<translation>视频帧</translation>
</message>
<message>
<source>Add</source>
<translation>添加</translation>
</message>
<message>
<source>Reading the video…</source>
<translation>正在读取视频…</translation>
</message>
<message numerus="yes">
<source>Added {count:,} frames.</source>
<translation>
<numerusform>已添加 {count:,} 帧。</numerusform>
</translation>
</message>
<message>
<source>Follow objects through the clip</source>
<translation>在视频中跟踪目标</translation>
</message>
<message>
<source>Take separate pictures</source>
<translation>提取单独的图片</translation>
</message>
<message>
<source>To</source>
<translation>结束</translation>
</message>
<message>
<source>Draw each object once, and its box follows it from frame to frame.</source>
<translation>每个目标只需画一次，框会逐帧跟着它。</translation>
</message>
<message>
<source>Frames that lie further apart, which you label one by one like photos.</source>
<translation>提取间隔较大的帧，像照片一样逐张标注。</translation>
</message>
<message>
<source>There is no frame to take.</source>
<translation>没有可提取的帧。</translation>
</message>
<message>
<source>The disk has no room for {size:,} MB of frames.</source>
<translation>磁盘空间不足，放不下 {size:,} MB 的帧。</translation>
</message>
<message>
<source>At most {frames}</source>
<translation>最多 {frames}</translation>
</message>
<message numerus="yes">
<source>Added {count:,} images.</source>
<translation>
<numerusform>已添加 {count:,} 张图片。</numerusform>
</translation>
</message>
<message>
<source>A folder of photos, or a dataset</source>
<translation>照片文件夹或数据集</translation>
</message>
<message>
<source>Add images</source>
<translation>添加图片</translation>
</message>
<message>
<source>A zip or a label file</source>
<translation>压缩包或标注文件</translation>
</message>
<message>
<source>Zips and label files</source>
<translation>压缩包和标注文件</translation>
</message>
<message>
<source>Videos</source>
<translation>视频</translation>
</message>
<message>
<source>Format</source>
<translation>格式</translation>
</message>
<message>
<source>The labelled images are copied, with their boxes, into a new folder.</source>
<translation>已标注的图片会连同框一起复制到一个新文件夹。</translation>
</message>
<message>
<source>Export</source>
<translation>导出</translation>
</message>
<message>
<source>Exported {images} and {boxes} to {path}.</source>
<translation>已将 {images}和 {boxes}导出到 {path}。</translation>
</message>
<message>
<source>No new images were found.</source>
<translation>没有找到新图片。</translation>
</message>
<message numerus="yes">
<source>{count:,} files could not be used.</source>
<translation>
<numerusform>有 {count:,} 个文件无法使用。</numerusform>
</translation>
</message>
<message>
<source>Export into</source>
<translation>导出到</translation>
</message>
<message>
<source>{images} and {boxes}</source>
<translation>{images}，{boxes}</translation>
</message>
<message>
<source>Progress</source>
<translation>进度</translation>
</message>
<message>
<source>Classes</source>
<translation>类别</translation>
</message>
<message>
<source>Notes and problems</source>
<translation>说明和问题</translation>
</message>
<message>
<source>The images are elsewhere…</source>
<translation>图片在别处…</translation>
</message>
<message>
<source>Columns…</source>
<translation>指定列…</translation>
</message>
<message>
<source>Import {name}</source>
<translation>导入 {name}</translation>
</message>
<message>
<source>Import</source>
<translation>导入</translation>
</message>
<message>
<source>Reading…</source>
<translation>正在读取…</translation>
</message>
<message>
<source>Where are the images?</source>
<translation>图片在哪里？</translation>
</message>
<message numerus="yes">
<source>The {count:,} images without labels hold nothing: train on them as background</source>
<translation>
<numerusform>{count:,} 张没有标注的图片中没有目标：将它们作为背景训练</numerusform>
</translation>
</message>
<message numerus="yes">
<source>Replace the labels of {count:,} images that have other labels here</source>
<translation>
<numerusform>替换 {count:,} 张已有不同标注的图片的标注</numerusform>
</translation>
</message>
<message>
<source>Imported {counts}.</source>
<translation>已导入 {counts}。</translation>
</message>
<message numerus="yes">
<source>{count:,} files not read</source>
<translation>
<numerusform>{count:,} 个文件未读取</numerusform>
</translation>
</message>
<message>
<source>Choose the columns of the image and of the box's four numbers.</source>
<translation>请选择图片所在的列，以及框的四个数字所在的列。</translation>
</message>
<message>
<source>All formats</source>
<translation>所有格式</translation>
</message>
<message>
<source>Preview</source>
<translation>预览</translation>
</message>
<message>
<source>{question} Check the pictures, and choose the right one.</source>
<translation>{question}请对照图片，选出正确的一项。</translation>
</message>
<message>
<source>Columns</source>
<translation>列</translation>
</message>
<message>
<source>Column {number}</source>
<translation>第 {number} 列</translation>
</message>
<message>
<source>Charts</source>
<translation>图表</translation>
</message>
<message>
<source>Findings</source>
<translation>问题</translation>
</message>
<message>
<source>A folder or dataset…</source>
<translation>文件夹或数据集…</translation>
</message>
<message>
<source>Images…</source>
<translation>图片…</translation>
</message>
<message>
<source>Frames of a video…</source>
<translation>视频帧…</translation>
</message>
<message>
<source>Pictures from a camera…</source>
<translation>用摄像头拍照…</translation>
</message>
<message>
<source>New files in the known folders</source>
<translation>已知文件夹中的新文件</translation>
</message>
<message>
<source>Import…</source>
<translation>导入…</translation>
</message>
<message>
<source>Data</source>
<translation>数据</translation>
</message>
<message>
<source>Reset</source>
<translation>重置</translation>
</message>
<message>
<source>Show all classes</source>
<translation>显示所有类别</translation>
</message>
<message numerus="yes">
<source>Show {count:,} more classes</source>
<translation>
<numerusform>显示另外 {count:,} 个类别</numerusform>
</translation>
</message>
<message>
<source>Lower finds more objects, and more wrong ones. It starts where the model counts best.</source>
<translation>越低找到的目标越多，错的也越多。初始值是模型计数最准的值。</translation>
</message>
<message>
<source>Double-click a class to count only that one.</source>
<translation>双击某个类别，即可只对它计数。</translation>
</message>
<message numerus="yes">
<source>{count:,} photos</source>
<translation>
<numerusform>{count:,} 张照片</numerusform>
</translation>
</message>
<message>
<source>Summary</source>
<translation>汇总</translation>
</message>
<message>
<source>Objects</source>
<translation>目标</translation>
</message>
<message>
<source>Table</source>
<translation>表格</translation>
</message>
<message>
<source>Measure</source>
<translation>测量</translation>
</message>
<message numerus="yes">
<source>{count:,} objects</source>
<translation>
<numerusform>{count:,} 个目标</numerusform>
</translation>
</message>
<message>
<source>Results</source>
<translation>结果</translation>
</message>
<message>
<source>95% ranges in brackets</source>
<translation>括号内为 95% 范围</translation>
</message>
<message>
<source>Time of day</source>
<translation>一天中的时段</translation>
</message>
<message>
<source>Per photo</source>
<translation>每张照片</translation>
</message>
<message>
<source>Chart</source>
<translation>图表</translation>
</message>
<message>
<source>All photos</source>
<translation>全部照片</translation>
</message>
<message>
<source>Something found</source>
<translation>找到目标</translation>
</message>
<message>
<source>Unsure</source>
<translation>不确定</translation>
</message>
<message>
<source>Checked or edited</source>
<translation>已核对或已修改</translation>
</message>
<message>
<source>Show</source>
<translation>显示</translation>
</message>
<message>
<source>Unsure photos have a box that only just counts, or only just does not.</source>
<translation>不确定的照片中，有框刚好够格被计入，或只差一点没被计入。</translation>
</message>
<message>
<source>Count from</source>
<translation>数量范围</translation>
</message>
<message>
<source>any</source>
<translation>不限</translation>
</message>
<message>
<source>At least</source>
<translation>至少</translation>
</message>
<message>
<source>At most</source>
<translation>至多</translation>
</message>
<message>
<source>All classes</source>
<translation>所有类别</translation>
</message>
<message>
<source>All folders</source>
<translation>所有文件夹</translation>
</message>
<message>
<source>Nothing passes this filter.</source>
<translation>没有符合筛选条件的内容。</translation>
</message>
<message numerus="yes">
<source>{done:,} of {count:,} photos</source>
<translation>
<numerusform>{done:,} / {count:,} 张照片</numerusform>
</translation>
</message>
<message>
<source>Stop</source>
<translation>停止</translation>
</message>
<message>
<source>Go on</source>
<translation>继续</translation>
</message>
<message>
<source>Which?</source>
<translation>是哪些？</translation>
</message>
<message>
<source>about {time} left</source>
<translation>约剩 {time}</translation>
</message>
<message>
<source>Stopped, so the totals are not complete</source>
<translation>已停止，总数尚不完整</translation>
</message>
<message>
<source>Watching for more</source>
<translation>正在等待新照片</translation>
</message>
<message>
<source>draw a box</source>
<translation>画框</translation>
</message>
<message>
<source>check a photo</source>
<translation>核对照片</translation>
</message>
<message>
<source>A spreadsheet</source>
<translation>电子表格</translation>
</message>
<message>
<source>A report</source>
<translation>报告</translation>
</message>
<message>
<source>Copies of the photos, sorted by class</source>
<translation>按类别整理的照片副本</translation>
</message>
<message>
<source>Pictures with the boxes drawn</source>
<translation>画有框的图片</translation>
</message>
<message>
<source>Save results</source>
<translation>保存结果</translation>
</message>
<message>
<source>Save into</source>
<translation>保存到</translation>
</message>
<message numerus="yes">
<source>The results of {count:,} photos are in {path}.</source>
<translation>
<numerusform>{count:,} 张照片的结果已保存在 {path}。</numerusform>
</translation>
</message>
<message>
<source>A row for each photo, for Excel and as CSV.</source>
<translation>每张照片一行，保存为 Excel 和 CSV 文件。</translation>
</message>
<message>
<source>Totals, charts and examples, as a web page and as a PDF.</source>
<translation>总数、图表和示例，保存为网页和 PDF。</translation>
</message>
<message>
<source>They take {size}. Your photos stay where they are.</source>
<translation>副本占用 {size}。您的照片保留在原处。</translation>
</message>
<message>
<source>More files</source>
<translation>更多文件</translation>
</message>
<message>
<source>{name} results</source>
<translation>{name} 的结果</translation>
</message>
<message numerus="yes">
<source>{count:,} photos could not be read again, so they have no copies or pictures.</source>
<translation>
<numerusform>{count:,} 张照片无法再次读取，因此没有副本或图片。</numerusform>
</translation>
</message>
<message>
<source>Photo</source>
<translation>照片</translation>
</message>
<message numerus="yes">
<source>{count:,} photos joined the project as labelled. Train again to learn from them.</source>
<translation>
<numerusform>{count:,} 张照片已作为已标注图片加入项目。重新训练即可从中学习。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>{count:,} photos joined as unfinished, since they were not checked for all of the project's classes.</source>
<translation>
<numerusform>{count:,} 张照片没有针对项目的所有类别核对，因此加入后标为未完成。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>{count:,} photos already have labels in the project, which stay as they are.</source>
<translation>
<numerusform>{count:,} 张照片在项目中已有标注，这些标注保持不变。</numerusform>
</translation>
</message>
<message>
<source>The photo is in the project, with its boxes as suggestions.</source>
<translation>此照片已加入项目，检测到的框作为建议。</translation>
</message>
<message>
<source>The photo and its boxes are in the project already.</source>
<translation>该照片及其框已在项目中。</translation>
</message>
<message>
<source>Correct a few dozen random photos, and the totals are estimated from those.</source>
<translation>修正几十张随机抽取的照片，即可据此估算总数。</translation>
</message>
<message>
<source>Watch for new photos</source>
<translation>监视新照片</translation>
</message>
<message>
<source>Check a sample</source>
<translation>抽样核对</translation>
</message>
<message>
<source>Add to the project</source>
<translation>添加到项目</translation>
</message>
<message>
<source>Save results…</source>
<translation>保存结果…</translation>
</message>
<message>
<source>Loading the model…</source>
<translation>正在加载模型…</translation>
</message>
<message>
<source>In all photos</source>
<translation>所有照片中</translation>
</message>
<message>
<source>Tick a class first.</source>
<translation>请先勾选一个类别。</translation>
</message>
<message numerus="yes">
<source>You have labelled or checked {count:,} photos.</source>
<translation>
<numerusform>你已标注或核对 {count:,} 张照片。</numerusform>
</translation>
</message>
<message>
<source>You are checking it now.</source>
<translation>您正在核对。</translation>
</message>
<message>
<source>A sample is drawn from all photos, so they must all be counted first.</source>
<translation>样本要从所有照片中抽取，因此需要先完成全部计数。</translation>
</message>
<message>
<source>Every photo has been checked.</source>
<translation>每张照片都已核对。</translation>
</message>
<message>
<source>The sample is checked, and the totals now rest on it.</source>
<translation>样本已核对完毕，总数现在据此估算。</translation>
</message>
<message>
<source>Photos that arrive in this folder are counted as they come.</source>
<translation>新照片一进入此文件夹就会被计数。</translation>
</message>
<message>
<source>Check more</source>
<translation>继续核对</translation>
</message>
<message numerus="yes">
<source>{count:,} photos are edited, or checked for only some of these classes.</source>
<translation>
<numerusform>{count:,} 张照片经过修改，或只核对了其中部分类别。</numerusform>
</translation>
</message>
<message>
<source>Discard my fixes</source>
<translation>放弃我的修改</translation>
</message>
<message>
<source>All is right (Enter)</source>
<translation>全部正确（回车）</translation>
</message>
<message>
<source>Drag to add a box. Click a wrong one and press Delete, or choose its class.</source>
<translation>拖动即可添加框。点击错误的框后按 Delete，或为它选择类别。</translation>
</message>
<message>
<source>This photo was drawn at random. Give every object one box of the right class, and then press Enter. The boxes need not be tight.</source>
<translation>这张照片是随机抽取的。请让每个目标都有一个类别正确的框，然后按回车。框不必紧贴目标。</translation>
</message>
<message>
<source>The class of new and of selected boxes (1 … 9)</source>
<translation>新框和所选框的类别（1 … 9）</translation>
</message>
<message>
<source>Press Enter once this photo's boxes are right.</source>
<translation>这张照片的框都正确后，请按回车。</translation>
</message>
<message>
<source>Ranges so far: {ranges}</source>
<translation>目前的范围：{ranges}</translation>
</message>
<message>
<source>Ranges appear here after the first few photos.</source>
<translation>核对几张照片后，这里会显示范围。</translation>
</message>
<message>
<source>Open a project first.</source>
<translation>请先打开项目。</translation>
</message>
<message>
<source>Picture</source>
<translation>画面</translation>
</message>
<message>
<source>Rectangle or polygon</source>
<translation>矩形或多边形</translation>
</message>
<message>
<source>Ellipse</source>
<translation>椭圆</translation>
</message>
<message>
<source>Ruler</source>
<translation>标尺</translation>
</message>
<message>
<source>Leave out what is inside</source>
<translation>排除其中的内容</translation>
</message>
<message>
<source>Only on this photo</source>
<translation>仅用于这张照片</translation>
</message>
<message>
<source>Regions and ruler</source>
<translation>区域和标尺</translation>
</message>
<message>
<source>Apply</source>
<translation>应用</translation>
</message>
<message>
<source>left out</source>
<translation>已排除</translation>
</message>
<message>
<source>How long is that line? For example, 10 mm</source>
<translation>这条线有多长？例如 10 mm</translation>
</message>
<message>
<source>One pixel is {size}.</source>
<translation>一个像素为 {size}。</translation>
</message>
<message>
<source>Rename…</source>
<translation>重命名…</translation>
</message>
<message>
<source>Remove</source>
<translation>移除</translation>
</message>
<message>
<source>Rename</source>
<translation>重命名</translation>
</message>
<message>
<source>Name</source>
<translation>名称</translation>
</message>
<message>
<source>Drag a rectangle, or click each corner and then the first again.</source>
<translation>拖出一个矩形，或依次点击各个角，最后再点击第一个角。</translation>
</message>
<message>
<source>Drag from one corner of the ellipse's box to the other.</source>
<translation>从椭圆外框的一角拖到对角。</translation>
</message>
<message>
<source>Drag along something whose length you know.</source>
<translation>沿已知长度的物体拖动。</translation>
</message>
<message>
<source>Only objects inside the regions are measured. Without any, all are.</source>
<translation>只测量区域内的对象。没有区域时测量全部对象。</translation>
</message>
<message>
<source>Previous</source>
<translation>上一张</translation>
</message>
<message>
<source>Next</source>
<translation>下一张</translation>
</message>
<message>
<source>Size of one pixel</source>
<translation>一个像素的大小</translation>
</message>
<message>
<source>Regions and ruler…</source>
<translation>区域和标尺…</translation>
</message>
<message>
<source>Trace outlines</source>
<translation>描绘轮廓</translation>
</message>
<message>
<source>By subfolder</source>
<translation>按子文件夹</translation>
</message>
<message>
<source>By top subfolder</source>
<translation>按顶层子文件夹</translation>
</message>
<message>
<source>Boxwright can outline each object, for its true area and length.</source>
<translation>Boxwright 可以描绘每个对象的轮廓，以得到真实的面积和长度。</translation>
</message>
<message>
<source>For the true area and length of objects that are not round.</source>
<translation>用于得到非圆形对象的真实面积和长度。</translation>
</message>
<message>
<source>One pixel is</source>
<translation>一个像素为</translation>
</message>
<message>
<source>As the files state</source>
<translation>按文件中的信息</translation>
</message>
<message>
<source>For example, 0.5 um</source>
<translation>例如 0.5 um</translation>
</message>
<message>
<source>By “{part}”, as in {name}</source>
<translation>按“{part}”，如 {name}</translation>
</message>
<message>
<source>Smallest diameter</source>
<translation>最小直径</translation>
</message>
<message>
<source>Largest diameter</source>
<translation>最大直径</translation>
</message>
<message>
<source>By a table of mine (CSV or XLSX)…</source>
<translation>按我的表格（CSV 或 XLSX）…</translation>
</message>
<message>
<source>Tables</source>
<translation>表格</translation>
</message>
<message>
<source>Diameters</source>
<translation>直径范围</translation>
</message>
<message>
<source>By group</source>
<translation>按组</translation>
</message>
<message>
<source>Sizes</source>
<translation>尺寸</translation>
</message>
<message>
<source>By region</source>
<translation>按区域</translation>
</message>
<message>
<source>Minutes between events</source>
<translation>事件间隔分钟数</translation>
</message>
<message>
<source>Measurements</source>
<translation>测量结果</translation>
</message>
<message>
<source>The outlines are being traced.</source>
<translation>正在描绘轮廓。</translation>
</message>
<message>
<source>The published model finds 80 everyday objects, such as people and cars. It comes once from github.com.</source>
<translation>官方模型能识别人、汽车等 80 种常见物体，只需从 github.com 下载一次。</translation>
</message>
<message>
<source>More</source>
<translation>更多</translation>
</message>
<message>
<source>No training: objects like your boxes</source>
<translation>无需训练：与你的框相似的对象</translation>
</message>
<message>
<source>Everyday objects</source>
<translation>常见物体</translation>
</message>
<message>
<source>This needs a trained model. The published one finds 80 everyday objects.</source>
<translation>这需要已训练的模型。公开模型可识别 80 种常见物体。</translation>
</message>
<message>
<source>As trained</source>
<translation>与训练时相同</translation>
</message>
<message>
<source>Detection settings</source>
<translation>检测设置</translation>
</message>
<message>
<source>Pictures are scaled to this size before the model looks at them.</source>
<translation>图片会先缩放到此尺寸，再交给模型。</translation>
</message>
<message>
<source>Cut large photos into parts, for objects that scaling would lose.</source>
<translation>把大照片切成小块，以免缩放后看不到小目标。</translation>
</message>
<message>
<source>Two boxes of one class that overlap by more than this count as one object.</source>
<translation>同一类别的两个框重叠超过此值时算作一个目标。</translation>
</message>
<message>
<source>Detection settings…</source>
<translation>检测设置…</translation>
</message>
<message>
<source>Save this model…</source>
<translation>保存此模型…</translation>
</message>
<message>
<source>Export as ONNX…</source>
<translation>导出为 ONNX…</translation>
</message>
<message>
<source>Open a model file…</source>
<translation>打开模型文件…</translation>
</message>
<message>
<source>Image size</source>
<translation>图像尺寸</translation>
</message>
<message>
<source>Tiles</source>
<translation>切片</translation>
</message>
<message>
<source>Overlap</source>
<translation>重叠度</translation>
</message>
<message>
<source>Use it</source>
<translation>使用</translation>
</message>
<message>
<source>On</source>
<translation>开</translation>
</message>
<message>
<source>Off</source>
<translation>关</translation>
</message>
<message>
<source>Choose a folder of photos or a video above, or drop one here.
Or click Detect to count in all of the project's images. Your labels count where you have made them.</source>
<translation>在上方选择照片文件夹或视频，或将其拖放到这里。
也可以点击“检测”，对项目中的所有图片计数。已标注的图片以你的标注为准。</translation>
</message>
<message>
<source>Choose photos or a video above. You can also drop or paste them here.</source>
<translation>请在上方选择照片或视频，也可以把它们拖放或粘贴到这里。</translation>
</message>
<message>
<source>Find and count objects</source>
<translation>查找目标并计数</translation>
</message>
<message>
<source>Detect</source>
<translation>检测</translation>
</message>
<message>
<source>{path} cannot be written.</source>
<translation>无法写入 {path}。</translation>
</message>
<message>
<source>Pictures or a video, with the boxes drawn</source>
<translation>画有框的图片或视频</translation>
</message>
<message>
<source>Open the spreadsheet</source>
<translation>打开电子表格</translation>
</message>
<message>
<source>Open the report</source>
<translation>打开报告</translation>
</message>
<message>
<source>Play the video</source>
<translation>播放视频</translation>
</message>
<message>
<source>Tables of boxes and counts, as CSV and JSON</source>
<translation>框和计数的表格（CSV 和 JSON）</translation>
</message>
<message>
<source>A crop of each box</source>
<translation>每个框的截图</translation>
</message>
<message>
<source>No label files</source>
<translation>不保存标注文件</translation>
</message>
<message>
<source>Label files</source>
<translation>标注文件</translation>
</message>
<message>
<source>Title</source>
<translation>标题</translation>
</message>
<message>
<source>Author</source>
<translation>作者</translation>
</message>
<message>
<source>There are both photos and videos. Which do you want to look at?</source>
<translation>其中既有照片也有视频。您想查看哪一种？</translation>
</message>
<message>
<source>Address</source>
<translation>地址</translation>
</message>
<message>
<source>An RTSP or HTTP stream</source>
<translation>RTSP 或 HTTP 视频流</translation>
</message>
<message>
<source>Video</source>
<translation>视频</translation>
</message>
<message>
<source>Stream</source>
<translation>视频流</translation>
</message>
<message>
<source>Test images</source>
<translation>测试图片</translation>
</message>
<message>
<source>Unlabelled images</source>
<translation>未标注的图片</translation>
</message>
<message>
<source>Validation images</source>
<translation>验证图片</translation>
</message>
<message>
<source>All images</source>
<translation>全部图片</translation>
</message>
<message>
<source>Looking for files</source>
<translation>正在查找文件</translation>
</message>
<message numerus="yes">
<source>{count:,} videos</source>
<translation>
<numerusform>{count:,} 段视频</numerusform>
</translation>
</message>
<message>
<source>User</source>
<translation>用户名</translation>
</message>
<message>
<source>Password</source>
<translation>密码</translation>
</message>
<message>
<source>The project has no such images.</source>
<translation>项目中没有这类图片。</translation>
</message>
<message>
<source>Open it to watch for new photos</source>
<translation>打开它并监视新照片</translation>
</message>
<message>
<source>Pasted image</source>
<translation>粘贴的图片</translation>
</message>
<message>
<source>When does the first clip start? Write it like 2026-05-03 14:30,
or leave it empty for the time in each file's name or metadata.</source>
<translation>第一个片段从何时开始？请写成 2026-05-03 14:30 的形式，
或留空以使用各文件名或元数据中的时间。</translation>
</message>
<message>
<source>Counts over time</source>
<translation>计数随时间的变化</translation>
</message>
<message>
<source>Automatic interval</source>
<translation>自动时段</translation>
</message>
<message>
<source>Every {time}</source>
<translation>每 {time}</translation>
</message>
<message>
<source>Interval</source>
<translation>时段</translation>
</message>
<message>
<source>Start time…</source>
<translation>开始时间…</translation>
</message>
<message>
<source>Start time</source>
<translation>开始时间</translation>
</message>
<message>
<source>unreadable</source>
<translation>无法读取</translation>
</message>
<message>
<source>All clips</source>
<translation>所有视频</translation>
</message>
<message>
<source>Previous frame (←)</source>
<translation>上一帧（←）</translation>
</message>
<message>
<source>Next frame (→)</source>
<translation>下一帧（→）</translation>
</message>
<message>
<source>Position</source>
<translation>位置</translation>
</message>
<message>
<source>frame {number:,}</source>
<translation>第 {number:,} 帧</translation>
</message>
<message>
<source>found in {ms:.0f} ms</source>
<translation>用时 {ms:.0f} 毫秒</translation>
</message>
<message>
<source>{rate:.1f} frames a second  ·  latency {ms:.0f} ms</source>
<translation>每秒 {rate:.1f} 帧  ·  延迟 {ms:.0f} 毫秒</translation>
</message>
<message>
<source>{count:,} entered, total stay {time}</source>
<translation>进入 {count:,} 次，总停留 {time}</translation>
</message>
<message>
<source>Lines and zones</source>
<translation>计数线和区域</translation>
</message>
<message>
<source>Draw a line</source>
<translation>画计数线</translation>
</message>
<message>
<source>Draw a zone</source>
<translation>画区域</translation>
</message>
<message>
<source>Drag across the ground where things pass.</source>
<translation>在目标经过的地面上横着拖出一条线。</translation>
</message>
<message>
<source>There is already a line or a zone called {name}.</source>
<translation>已有名为 {name} 的计数线或区域。</translation>
</message>
<message>
<source>There is no picture yet.</source>
<translation>还没有画面。</translation>
</message>
<message>
<source>Drag one to move it, and double-click it to name it.</source>
<translation>拖动可以移动，双击可以命名。</translation>
</message>
<message>
<source>A line counts crossings each way. A zone counts entries and time.</source>
<translation>计数线统计两个方向的过线次数。区域统计进入次数和停留时间。</translation>
</message>
<message>
<source>Choose a line or a zone first.</source>
<translation>请先选择计数线或区域。</translation>
</message>
<message>
<source>A spreadsheet and a report of the counts so far, and for this frame:</source>
<translation>保存目前计数的电子表格和报告，以及此帧的：</translation>
</message>
<message>
<source>Each frame's boxes. For totals and a report, count the whole clip first.</source>
<translation>保存每一帧的框。如需总数和报告，请先对整段视频计数。</translation>
</message>
<message>
<source>A spreadsheet and a report of the counts, and also:</source>
<translation>保存计数的电子表格和报告，以及：</translation>
</message>
<message>
<source>The results are in {path}.</source>
<translation>结果已保存在 {path}。</translation>
</message>
<message>
<source>Count the whole clip</source>
<translation>对整段视频计数</translation>
</message>
<message>
<source>Send the frame to the project (P)</source>
<translation>将此帧送入项目（P）</translation>
</message>
<message>
<source>Counting…</source>
<translation>正在计数…</translation>
</message>
<message numerus="yes">
<source>{count:,} objects in {time}</source>
<translation>
<numerusform>{time} 内有 {count:,} 个目标</numerusform>
</translation>
</message>
<message>
<source>The counts below are for one frame.</source>
<translation>以下是单帧的计数。</translation>
</message>
<message>
<source>{stage}: about {time} left</source>
<translation>{stage}：约剩 {time}</translation>
</message>
<message>
<source>Count in all clips</source>
<translation>对所有视频计数</translation>
</message>
<message>
<source>Start</source>
<translation>开始</translation>
</message>
<message>
<source>Starting…</source>
<translation>正在启动…</translation>
</message>
<message>
<source>Trust this camera</source>
<translation>信任此摄像头</translation>
</message>
<message>
<source>The model is not loaded yet.</source>
<translation>模型尚未加载。</translation>
</message>
<message>
<source>edit lines and zones</source>
<translation>编辑线和区域</translation>
</message>
<message>
<source>The frame is in the project, with its boxes as suggestions.</source>
<translation>此帧已加入项目，检测到的框作为建议。</translation>
</message>
<message>
<source>Training is much faster on your {card}. That needs PyTorch's build for NVIDIA cards, a download of about {size:.1f} GB, which comes once from pytorch.org.</source>
<translation>用您的 {card} 训练会快得多。这需要适用于 NVIDIA 显卡的 PyTorch，大小约 {size:.1f} GB，只需从 pytorch.org 下载一次。</translation>
</message>
<message>
<source>Use your NVIDIA card…</source>
<translation>使用 NVIDIA 显卡…</translation>
</message>
<message>
<source>{done:,} of about {total:,} MB. You can go on working meanwhile.</source>
<translation>已下载 {done:,} MB，共约 {total:,} MB。其间您可以继续工作。</translation>
</message>
<message>
<source>GPU support is installed. Start Boxwright again to use it.</source>
<translation>GPU 支持已安装。重新启动 Boxwright 即可使用。</translation>
</message>
<message>
<source>GPU support</source>
<translation>GPU 支持</translation>
</message>
<message>
<source>Boxwright works as before.</source>
<translation>Boxwright 仍可照常使用。</translation>
</message>
<message>
<source>Mouse</source>
<translation>鼠标</translation>
</message>
<message>
<source>Close</source>
<translation>关闭</translation>
</message>
<message>
<source>Versions and devices</source>
<translation>版本和设备</translation>
</message>
<message>
<source>From a folder of photos to a working object detector.</source>
<translation>从一个照片文件夹到可用的目标检测器。</translation>
</message>
<message>
<source>Contents</source>
<translation>目录</translation>
</message>
<message>
<source>Back</source>
<translation>返回</translation>
</message>
<message>
<source>Looking at this computer…</source>
<translation>正在查看这台电脑…</translation>
</message>
<message>
<source>From a box or two, Boxwright suggests the other objects that look like them.</source>
<translation>只需一两个框，Boxwright 就能建议其他相似的对象。</translation>
</message>
<message>
<source>No new objects suggested here</source>
<translation>这里没有新目标的建议</translation>
</message>
<message>
<source>Suggest boxes</source>
<translation>显示建议框</translation>
</message>
<message>
<source>Learn while I label</source>
<translation>边标注边学习</translation>
</message>
<message>
<source>Find objects like my boxes…</source>
<translation>查找与我的框相似的对象…</translation>
</message>
<message>
<source>Best next first</source>
<translation>最值得标注的在前</translation>
</message>
<message>
<source>Model help</source>
<translation>模型辅助</translation>
</message>
<message>
<source>Show fewer or more suggestions</source>
<translation>显示更少或更多的建议</translation>
</message>
<message>
<source>Accept all (Enter)</source>
<translation>全部接受（回车）</translation>
</message>
<message>
<source>Reject all</source>
<translation>全部拒绝</translation>
</message>
<message>
<source>Click one, then E accepts and X rejects</source>
<translation>点击一个，按 E 接受，按 X 拒绝</translation>
</message>
<message>
<source>From your boxes</source>
<translation>来自你的框</translation>
</message>
<message>
<source>From the model</source>
<translation>来自模型</translation>
</message>
<message>
<source>The model is learning now</source>
<translation>模型正在学习</translation>
</message>
<message>
<source>{count:,} suggested</source>
<translation>{count:,} 个建议</translation>
</message>
<message>
<source>Looking for objects like your boxes…</source>
<translation>正在查找与你的框相似的对象…</translation>
</message>
<message>
<source>Draw a box on one object, and Boxwright looks for more like it.</source>
<translation>在一个对象上画框，Boxwright 就会查找更多相似的对象。</translation>
</message>
<message>
<source>No suggestions here</source>
<translation>这里没有建议</translation>
</message>
<message>
<source>Draw and name one object, and the model looks for more of its class.</source>
<translation>画出一个目标并为它命名，模型就会寻找更多同类目标。</translation>
</message>
<message>
<source>No suggestions: the model knows none of your classes until you train it.</source>
<translation>没有建议：在您训练之前，模型不认识您的任何类别。</translation>
</message>
<message>
<source>Fewer</source>
<translation>更少</translation>
</message>
<message>
<source>The model learns in the background. It needs at least eight labelled images.</source>
<translation>模型会在后台学习，至少需要八张已标注的图片。</translation>
</message>
<message numerus="yes">
<source>{count:,} images could not be read, and are left out.</source>
<translation>
<numerusform>{count:,} 张图片无法读取，已略去。</numerusform>
</translation>
</message>
<message>
<source>Best next</source>
<translation>最值得标注</translation>
</message>
<message numerus="yes">
<source>The model learns after {count:,} more images</source>
<translation>
<numerusform>再标注 {count:,} 张图像后模型将开始学习</numerusform>
</translation>
</message>
<message>
<source>{name} (crowd)</source>
<translation>{name}（群体）</translation>
</message>
<message>
<source>{name} (difficult)</source>
<translation>{name}（困难）</translation>
</message>
<message>
<source>Boxes ({boxes:,}), suggested ({suggested:,})</source>
<translation>框（{boxes:,}），建议（{suggested:,}）</translation>
</message>
<message>
<source>Boxes ({count:,})</source>
<translation>框（{count:,}）</translation>
</message>
<message>
<source>Suggested ({count:,})</source>
<translation>建议（{count:,}）</translation>
</message>
<message numerus="yes">
<source>Delete, with its {count:,} boxes</source>
<translation>
<numerusform>删除，连同它的 {count:,} 个框</numerusform>
</translation>
</message>
<message numerus="yes">
<source>Merged “{name}” and its {count:,} boxes into “{into}”. Undo takes it back.</source>
<translation>
<numerusform>已将“{name}”及其 {count:,} 个框合并到“{into}”。可以撤销。</numerusform>
</translation>
</message>
<message numerus="yes">
<source>Deleted “{name}” and its {count:,} boxes. Undo takes it back.</source>
<translation>
<numerusform>已删除“{name}”及其 {count:,} 个框。可以撤销。</numerusform>
</translation>
</message>
<message>
<source>Hide</source>
<translation>隐藏</translation>
</message>
<message>
<source>Merge into</source>
<translation>合并到</translation>
</message>
<message>
<source>Name of the class</source>
<translation>类别名称</translation>
</message>
<message>
<source>Colour…</source>
<translation>颜色…</translation>
</message>
<message>
<source>Move up</source>
<translation>上移</translation>
</message>
<message>
<source>Move down</source>
<translation>下移</translation>
</message>
<message>
<source>Type a name to make a class</source>
<translation>输入名称即可新建类别</translation>
</message>
<message>
<source>Change the class</source>
<translation>更改类别</translation>
</message>
<message>
<source>Name the class</source>
<translation>为类别命名</translation>
</message>
<message>
<source>What is in this box? The next boxes get the same name.</source>
<translation>这个框里是什么？接下来的框会沿用这个名称。</translation>
</message>
<message>
<source>{name} (hidden)</source>
<translation>{name}（已隐藏）</translation>
</message>
<message>
<source>Make “{name}”</source>
<translation>新建“{name}”</translation>
</message>
<message>
<source>Make it and relabel</source>
<translation>新建并用于所选的框</translation>
</message>
<message>
<source>The key {digit} chooses this class.</source>
<translation>按 {digit} 键可选择此类别。</translation>
</message>
<message>
<source>Play or pause (Space)</source>
<translation>播放或暂停（空格）</translation>
</message>
<message>
<source>Follow objects</source>
<translation>跟踪目标</translation>
</message>
<message>
<source>End track (T)</source>
<translation>结束轨迹（T）</translation>
</message>
<message>
<source>Accept (Enter)</source>
<translation>接受（回车）</translation>
</message>
<message numerus="yes">
<source>Accepted {count:,} frames.</source>
<translation>
<numerusform>已接受 {count:,} 帧。</numerusform>
</translation>
</message>
<message>
<source>Draw a box first.</source>
<translation>请先画一个框。</translation>
</message>
<message>
<source>Show the hidden classes first.</source>
<translation>请先显示已隐藏的类别。</translation>
</message>
<message>
<source>The boxes are still being followed up to here.</source>
<translation>框还没有跟踪到这里，请稍候。</translation>
</message>
<message>
<source>A box that you draw follows its object to the next frames.</source>
<translation>您画的框会在后续的帧中跟着目标。</translation>
</message>
<message>
<source>Select the box of a track first.</source>
<translation>请先选择某条轨迹的框。</translation>
</message>
<message numerus="yes">
<source>{count:,} frames stay unfinished, as the model suggests new objects there.</source>
<translation>
<numerusform>有 {count:,} 帧仍未完成，因为模型在其中建议了新目标。</numerusform>
</translation>
</message>
<message>
<source>You had not seen this frame's boxes. Space plays on from here.</source>
<translation>您还没有看过此帧的框。按空格从这里继续播放。</translation>
</message>
<message numerus="yes">
<source>Ended the track and deleted {count:,} boxes of it. Undo takes it back.</source>
<translation>
<numerusform>已结束轨迹，并删除了它的 {count:,} 个框。可以撤销。</numerusform>
</translation>
</message>
<message>
<source>Ended {numbers} here. Undo takes it back.</source>
<translation>已在此结束 {numbers}。可以撤销。</translation>
</message>
<message>
<source>paste boxes</source>
<translation>粘贴框</translation>
</message>
<message>
<source>duplicate boxes</source>
<translation>创建框的副本</translation>
</message>
<message>
<source>object</source>
<translation>目标</translation>
</message>
<message>
<source>copy boxes</source>
<translation>复制框</translation>
</message>
<message>
<source>The model has found a new object. Enter accepts it too.</source>
<translation>模型找到了一个新目标。按回车会一并接受它。</translation>
</message>
<message numerus="yes">
<source>{count:,} boxes were deleted. Undo brings them back.</source>
<translation>
<numerusform>已删除 {count:,} 个框。撤销可以恢复。</numerusform>
</translation>
</message>
<message>
<source>This is #{number} again.</source>
<translation>这是再次出现的 #{number}。</translation>
</message>
<message>
<source>No image passes the filter.</source>
<translation>没有图片符合筛选条件。</translation>
</message>
<message>
<source>No images to show</source>
<translation>没有可显示的图片</translation>
</message>
<message>
<source>Add a folder of photos or a video, or drop one on the window.</source>
<translation>添加照片文件夹或视频，或把它拖到窗口上。</translation>
</message>
<message>
<source>Find it…</source>
<translation>查找…</translation>
</message>
<message>
<source>Use the new file</source>
<translation>使用新文件</translation>
</message>
<message>
<source>If the folder has moved, point to this one file and the rest are found.</source>
<translation>如果文件夹移动过，只需指出这一个文件，其余的会自动找到。</translation>
</message>
<message>
<source>This file has changed since it was added, so its boxes may no longer fit.</source>
<translation>此文件在添加后被更改过，框可能不再贴合。</translation>
</message>
<message>
<source>Where is {name}?</source>
<translation>{name} 在哪里？</translation>
</message>
<message>
<source>Help me label</source>
<translation>帮我标注</translation>
</message>
<message>
<source>No, thanks</source>
<translation>不用了</translation>
</message>
<message>
<source>Boxwright can learn while you label, and show the most useful images first.</source>
<translation>Boxwright 可以在你标注时学习，并优先显示最有用的图像。</translation>
</message>
<message>
<source>Boxwright can find the other objects for you, and learn while you label.</source>
<translation>Boxwright 可以帮你找出其他对象，并在你标注时学习。</translation>
</message>
<message>
<source>Drag to draw a box  ·  click to select  ·  D next image  ·  N nothing here  ·  ? all keys</source>
<translation>拖动画框  ·  点击选择  ·  D 下一张  ·  N 无目标  ·  ? 全部快捷键</translation>
</message>
<message>
<source>Drag to draw a box on each object, once  ·  Enter goes on, and the boxes follow</source>
<translation>拖动画框，每个目标只需一次  ·  回车继续，框会自动跟随</translation>
</message>
<message>
<source>Drag, or click two corners  ·  Esc cancels</source>
<translation>拖动，或点击两个对角  ·  Esc 取消</translation>
</message>
<message>
<source>Click an object to box it  ·  digits or C set the class  ·  S ends this</source>
<translation>点击目标即可成框  ·  数字键或 C 设置类别  ·  S 结束</translation>
</message>
<message>
<source>Drag to draw the next  ·  digits or C set the class  ·  click it to adjust it</source>
<translation>拖动以画下一个框  ·  数字键或 C 设置类别  ·  点击它可调整</translation>
</message>
<message>
<source>Drag to move or resize  ·  digits or C set the class  ·  Del deletes  ·  W draws on top</source>
<translation>拖动以移动或调整大小  ·  数字键或 C 设置类别  ·  Del 删除  ·  W 在上面画框</translation>
</message>
<message>
<source>Following the objects to this frame…</source>
<translation>正在把目标跟踪到此帧…</translation>
</message>
<message>
<source>Drag to correct it  ·  T ends its track  ·  Enter accepts the frame  ·  Space plays</source>
<translation>拖动以修正  ·  T 结束轨迹  ·  回车接受此帧  ·  空格播放</translation>
</message>
<message>
<source>Lost sight of {numbers}  ·  draw again whatever is still there</source>
<translation>跟丢了 {numbers}  ·  如果目标还在，请重新画框</translation>
</message>
<message>
<source>Check {numbers}: a box may slip off its object here  ·  Space plays on</source>
<translation>请核对 {numbers}：框在这里可能偏离了目标  ·  空格继续播放</translation>
</message>
<message>
<source>Click a box to correct it  ·  drag to draw another  ·  Enter accepts  ·  Space plays</source>
<translation>点击框以修正  ·  拖动画新框  ·  回车接受  ·  空格播放</translation>
</message>
<message>
<source>{done:,} of {total:,} labelled</source>
<translation>已标注 {done:,} / {total:,}</translation>
</message>
<message>
<source>Go to Train</source>
<translation>前往“训练”</translation>
</message>
<message>
<source>Next unlabelled (G)</source>
<translation>下一张未标注（G）</translation>
</message>
<message>
<source>Go to Detect</source>
<translation>前往检测</translation>
</message>
<message>
<source>Every image is labelled. Detect counts your labels.</source>
<translation>所有图片都已标注。“检测”会统计你的标注。</translation>
</message>
<message>
<source>That is enough to train a model, which will then suggest boxes.</source>
<translation>这些已足够训练一个模型，之后它会为您建议框。</translation>
</message>
<message>
<source>Detect can now count objects like your boxes. Label photos that differ from each other, and it misses fewer.</source>
<translation>“检测”现在可以统计与你的框相似的目标。标注彼此不同的照片，漏检会更少。</translation>
</message>
<message numerus="yes">
<source>The model can suggest boxes on {count:,} more images.</source>
<translation>
<numerusform>模型还可以为 {count:,} 张图片建议框。</numerusform>
</translation>
</message>
<message>
<source>A crowd of many (not trained on)</source>
<translation>群体（不用于训练）</translation>
</message>
<message>
<source>Difficult</source>
<translation>困难样本</translation>
</message>
<message>
<source>No other image in the list is unlabelled.</source>
<translation>列表中没有其他未标注的图片。</translation>
</message>
<message>
<source>Click an object, and Boxwright draws its box.</source>
<translation>点击一个对象，Boxwright 会画出它的框。</translation>
</message>
<message>
<source>Still looking at this image. The box comes in a moment.</source>
<translation>仍在分析这张图片，框马上出现。</translation>
</message>
<message>
<source>Timeline</source>
<translation>时间轴</translation>
</message>
<message>
<source>Click or drag to go to a frame. Each line is an object: solid where it is labelled, pale where it is only suggested, with a dot where you placed its box. Red marks where its box may have slipped.</source>
<translation>点击或拖动可跳到某一帧。每条线代表一个目标：深色表示已标注，浅色表示只是建议，圆点表示您亲手放置了框。红色表示框可能偏离了目标。</translation>
</message>
<message>
<source>Names are hidden (H)</source>
<translation>名称已隐藏（H）</translation>
</message>
<message>
<source>Brightness</source>
<translation>亮度</translation>
</message>
<message>
<source>Contrast</source>
<translation>对比度</translation>
</message>
<message>
<source>Reset brightness and contrast</source>
<translation>重置亮度和对比度</translation>
</message>
<message>
<source>&amp;File</source>
<translation>文件(&amp;F)</translation>
</message>
<message>
<source>&amp;Edit</source>
<translation>编辑(&amp;E)</translation>
</message>
<message>
<source>&amp;View</source>
<translation>视图(&amp;V)</translation>
</message>
<message>
<source>As the system</source>
<translation>跟随系统</translation>
</message>
<message>
<source>&amp;Help</source>
<translation>帮助(&amp;H)</translation>
</message>
<message>
<source>Theme</source>
<translation>主题</translation>
</message>
<message>
<source>Language</source>
<translation>语言</translation>
</message>
<message>
<source>The language changes when Boxwright is next started.</source>
<translation>语言将在下次启动 Boxwright 时更改。</translation>
</message>
<message>
<source>Light</source>
<translation>浅色</translation>
</message>
<message>
<source>Dark</source>
<translation>深色</translation>
</message>
<message>
<source>Undo {edit}</source>
<translation>撤销{edit}</translation>
</message>
<message>
<source>Redo {edit}</source>
<translation>重做{edit}</translation>
</message>
<message>
<source>Three small models are trained, so that each image is judged by one that has not seen it.
It takes a little longer than a Balanced run, and you can go on working.</source>
<translation>将训练三个小模型，使每张图片都由没见过它的模型来判断。
用时比一次“均衡”训练略长，其间您可以继续工作。</translation>
</message>
<message>
<source>Missing</source>
<translation>漏标</translation>
</message>
<message>
<source>Wrong class</source>
<translation>类别错误</translation>
</message>
<message>
<source>Loose</source>
<translation>不贴合</translation>
</message>
<message>
<source>Spurious</source>
<translation>多标</translation>
</message>
<message>
<source>Audit the labels</source>
<translation>审核标注</translation>
</message>
<message>
<source>Audit again</source>
<translation>重新审核</translation>
</message>
<message>
<source>No label looks wrong.</source>
<translation>没有看起来有误的标注。</translation>
</message>
<message>
<source>Find the labels most likely wrong</source>
<translation>找出最可能有误的标注</translation>
</message>
<message>
<source>The audit is under way.</source>
<translation>审核正在进行。</translation>
</message>
<message>
<source>Labelled {label}, found {found}</source>
<translation>标注为{label}，识别为{found}</translation>
</message>
<message>
<source>Confusion matrix</source>
<translation>混淆矩阵</translation>
</message>
<message>
<source>Found</source>
<translation>找到</translation>
</message>
<message>
<source>Wrong</source>
<translation>错误</translation>
</message>
<message>
<source>The labelled objects that the model is scored on.</source>
<translation>用于给模型评分的已标注目标。</translation>
</message>
<message>
<source>The share of the objects that the model finds (recall).</source>
<translation>模型找到的目标比例（召回率）。</translation>
</message>
<message>
<source>The share of its finds that are wrong (one minus precision).</source>
<translation>检测结果中错误的比例（1 减去精确率）。</translation>
</message>
<message>
<source>How far a total over many such photos may be off, 95 times in 100.</source>
<translation>大量同类照片的总数可能有多大偏差，100 次中有 95 次不超过此值。</translation>
</message>
<message>
<source>Average precision, where a box must overlap its label by half.</source>
<translation>平均精度，要求框与标注至少重叠一半。</translation>
</message>
<message>
<source>Average precision over stricter overlaps too.</source>
<translation>把更严格的重叠要求也计算在内的平均精度。</translation>
</message>
<message>
<source>Scores by class</source>
<translation>各类别的分数</translation>
</message>
<message>
<source>Precision and recall</source>
<translation>精确率和召回率</translation>
</message>
<message>
<source>recall: share of the objects that are found</source>
<translation>召回率：被找到的目标比例</translation>
</message>
<message>
<source>precision</source>
<translation>精确率</translation>
</message>
<message>
<source>Learning</source>
<translation>学习过程</translation>
</message>
<message>
<source>seconds of training</source>
<translation>训练秒数</translation>
</message>
<message>
<source>Rows are your labels, columns the model's answers. Click a cell for its mistakes.</source>
<translation>行是您的标注，列是模型的判断。点击单元格可查看其中的错误。</translation>
</message>
<message>
<source>Figures</source>
<translation>指标</translation>
</message>
<message>
<source>Curves</source>
<translation>曲线</translation>
</message>
<message>
<source>Confusion</source>
<translation>混淆</translation>
</message>
<message>
<source>Solid: {first}. Dashed: {second}.</source>
<translation>实线：{first}。虚线：{second}。</translation>
</message>
<message>
<source>Kind of mistake</source>
<translation>错误类型</translation>
</message>
<message>
<source>Mistakes</source>
<translation>错误</translation>
</message>
<message>
<source>Open in Label</source>
<translation>在“标注”页打开</translation>
</message>
<message>
<source>Take the model's version (E)</source>
<translation>采用模型的结果（E）</translation>
</message>
<message>
<source>The model's box is dashed.</source>
<translation>虚线是模型的框。</translation>
</message>
<message>
<source>All kinds ({count:,})</source>
<translation>所有类型（{count:,}）</translation>
</message>
<message>
<source>Changed</source>
<translation>已更改</translation>
</message>
<message>
<source>Select a crop first.</source>
<translation>请先选择一个截图。</translation>
</message>
<message>
<source>Show which</source>
<translation>查看是哪些</translation>
</message>
<message>
<source>The model</source>
<translation>模型</translation>
</message>
<message>
<source>The labels</source>
<translation>标注</translation>
</message>
<message>
<source>Review</source>
<translation>评估</translation>
</message>
<message>
<source>See where the model goes wrong</source>
<translation>看看模型错在哪里</translation>
</message>
<message>
<source>Run</source>
<translation>训练记录</translation>
</message>
<message>
<source>Compare with</source>
<translation>对比</translation>
</message>
<message>
<source>Labels changed: score again</source>
<translation>标注已更改：重新评分</translation>
</message>
<message>
<source>Missed</source>
<translation>漏检</translation>
</message>
<message>
<source>Found, but no label</source>
<translation>已找到，但无标注</translation>
</message>
<message>
<source>Go to Label</source>
<translation>前往“标注”</translation>
</message>
<message>
<source>No mistakes here.</source>
<translation>这里没有错误。</translation>
</message>
<message>
<source>Scoring…</source>
<translation>正在评分…</translation>
</message>
<message>
<source>Train a model first. Its scores and every mistake will be here.</source>
<translation>请先训练一个模型。它的分数和每个错误都会显示在这里。</translation>
</message>
<message>
<source>Scoring was stopped.</source>
<translation>评分已停止。</translation>
</message>
<message>
<source>No runs yet</source>
<translation>还没有训练记录</translation>
</message>
<message>
<source>Compare with…</source>
<translation>对比…</translation>
</message>
<message>
<source>{run}: {figures}</source>
<translation>{run}：{figures}</translation>
</message>
<message numerus="yes">
<source>{count} passes over each</source>
<translation>
<numerusform>每张检测 {count} 遍</numerusform>
</translation>
</message>
<message numerus="yes">
<source>mAP50 {loose:.2f} and mAP50-95 {strict:.2f}, on {count:,} images with {passes}.</source>
<translation>
<numerusform>在 {count:,} 张图片上（{passes}），mAP50 为 {loose:.2f}，mAP50-95 为 {strict:.2f}。</numerusform>
</translation>
</message>
<message>
<source>mAP50 is likely {low:.2f} to {high:.2f}.</source>
<translation>mAP50 很可能介于 {low:.2f} 和 {high:.2f} 之间。</translation>
</message>
<message>
<source>In one pass, as on video, the run scored {loose:.2f} and {strict:.2f}.</source>
<translation>只检测一遍（如处理视频）时，分数为 {loose:.2f} 和 {strict:.2f}。</translation>
</message>
<message>
<source>What to do next</source>
<translation>下一步做什么</translation>
</message>
<message>
<source>With so few images to score on, no closer margin can be promised.</source>
<translation>用于评分的图片太少，无法保证更小的误差范围。</translation>
</message>
<message>
<source>The validation labels changed between these runs, so their Learning curves are not comparable. The scores here are on the same images.</source>
<translation>两次训练之间验证标注有变动，学习曲线不可比。这里的分数基于相同的图片。</translation>
</message>
<message>
<source>Pack for a colleague</source>
<translation>打包给同事</translation>
</message>
<message>
<source>Packed projects</source>
<translation>打包的项目</translation>
</message>
<message>
<source>Merge a colleague's work</source>
<translation>合并同事的工作</translation>
</message>
<message>
<source>Send {name} to your colleague, who drops it on Boxwright. When they send you theirs, drop that here to merge their work. You can both label meanwhile.</source>
<translation>把 {name} 发给同事，对方把它拖到 Boxwright 上即可。收到对方发回的文件后，把它拖到这里就能合并对方的工作。其间双方都可以继续标注。</translation>
</message>
<message>
<source>Merging</source>
<translation>正在合并</translation>
</message>
<message>
<source>Their work is merged. Undo takes it back.</source>
<translation>对方的工作已合并。可以撤销。</translation>
</message>
<message numerus="yes">
<source>You both changed {count:,} images. Choose what to keep of each.</source>
<translation>
<numerusform>双方都更改了 {count:,} 张图片。请逐张选择要保留的内容。</numerusform>
</translation>
</message>
<message>
<source>+ marks a box that was added, and − one that was deleted. Dashed ones stayed.</source>
<translation>+ 表示新增的框，− 表示删除的框。虚线框没有变化。</translation>
</message>
<message>
<source>Choose for each image that you both changed.</source>
<translation>请为双方都更改过的每张图片做出选择。</translation>
</message>
<message>
<source>There is nothing in it that you have not merged already.</source>
<translation>其中的内容您都已经合并过了。</translation>
</message>
<message>
<source>Merge</source>
<translation>合并</translation>
</message>
<message>
<source>Mine</source>
<translation>我的</translation>
</message>
<message>
<source>Both</source>
<translation>双方的</translation>
</message>
<message>
<source>Theirs</source>
<translation>对方的</translation>
</message>
<message>
<source>Keep mine</source>
<translation>保留我的</translation>
</message>
<message>
<source>Keep both our changes</source>
<translation>保留双方的更改</translation>
</message>
<message>
<source>Take theirs</source>
<translation>采用对方的</translation>
</message>
<message>
<source>Keep</source>
<translation>保留</translation>
</message>
<message>
<source>For all images</source>
<translation>对所有图片</translation>
</message>
<message>
<source>Removed</source>
<translation>已移除</translation>
</message>
<message>
<source>Label</source>
<translation>标注</translation>
</message>
<message>
<source>Train</source>
<translation>训练</translation>
</message>
<message>
<source>Teach it your objects, and count them in photos and video.</source>
<translation>教它认识您的目标，再在照片和视频中计数。</translation>
</message>
<message>
<source>Labels in YOLO, VOC, COCO, CSV and most other formats come along. Your images stay where they are.</source>
<translation>YOLO、VOC、COCO、CSV 及大多数其他格式的标注会一并导入。图片保留在原处。</translation>
</message>
<message>
<source>Choose a zip or label file…</source>
<translation>选择压缩包或标注文件…</translation>
</message>
<message>
<source>Drop a folder of photos, a dataset or a project</source>
<translation>把照片文件夹、数据集或项目拖到这里</translation>
</message>
<message>
<source>Try the sample</source>
<translation>试用示例</translation>
</message>
<message>
<source>Just detect</source>
<translation>直接检测</translation>
</message>
<message>
<source>Start from a camera</source>
<translation>从摄像头开始</translation>
</message>
<message>
<source>Recent projects</source>
<translation>最近的项目</translation>
</message>
<message>
<source>Remove from this list</source>
<translation>从此列表中移除</translation>
</message>
<message>
<source>Count objects in photos or a video, with a model that you have.</source>
<translation>用您已有的模型，对照片或视频中的目标计数。</translation>
</message>
<message>
<source>Removed from the list. The project is still in {folder}.</source>
<translation>已从列表中移除。项目仍在 {folder}。</translation>
</message>
<message>
<source>A zip, a label file or a packed project</source>
<translation>压缩包、标注文件或打包的项目</translation>
</message>
<message>
<source>A folder of photos, a dataset or a project</source>
<translation>照片文件夹、数据集或项目</translation>
</message>
<message>
<source>A video to label</source>
<translation>要标注的视频</translation>
</message>
<message>
<source>In the folder</source>
<translation>所在文件夹</translation>
</message>
<message>
<source>Browse…</source>
<translation>浏览…</translation>
</message>
<message>
<source>New project</source>
<translation>新建项目</translation>
</message>
<message>
<source>Create</source>
<translation>创建</translation>
</message>
<message>
<source>Backup</source>
<translation>备份</translation>
</message>
<message>
<source>The labels go back to how they were then. Today's are kept as another backup.</source>
<translation>标注将回到当时的状态。现在的标注会另存为一个备份。</translation>
</message>
<message>
<source>Restore a backup</source>
<translation>恢复备份</translation>
</message>
<message>
<source>Restore</source>
<translation>恢复</translation>
</message>
<message>
<source>To send your work back, choose File, Pack for a colleague.</source>
<translation>要发回您的工作，请选择“文件”中的“打包给同事”。</translation>
</message>
<message>
<source>This is a copy of your project “{name}”.</source>
<translation>这是您的项目“{name}”的副本。</translation>
</message>
<message>
<source>Restore the backup of {time}</source>
<translation>恢复 {time} 的备份</translation>
</message>
<message>
<source>My project</source>
<translation>我的项目</translation>
</message>
<message>
<source>There is no backup yet. One is made each day, and before each bulk change.</source>
<translation>还没有备份。每天以及每次批量更改前都会备份。</translation>
</message>
<message>
<source>Merge it into mine</source>
<translation>合并到我的项目</translation>
</message>
<message>
<source>Open it separately</source>
<translation>单独打开</translation>
</message>
<message>
<source>Restoring</source>
<translation>正在恢复</translation>
</message>
<message>
<source>The damaged file will be kept among the backups.</source>
<translation>损坏的文件会保留在备份中。</translation>
</message>
<message>
<source>There is no good backup of it.</source>
<translation>没有可用的备份。</translation>
</message>
<message>
<source>{job} (waiting)</source>
<translation>{job}（等待中）</translation>
</message>
<message>
<source>training</source>
<translation>训练</translation>
</message>
<message>
<source>validation</source>
<translation>验证</translation>
</message>
<message>
<source>epoch {epoch:.1f}</source>
<translation>第 {epoch:.1f} 轮</translation>
</message>
<message>
<source>error in where boxes lie</source>
<translation>框位置的误差</translation>
</message>
<message>
<source>error in finding objects</source>
<translation>发现目标的误差</translation>
</message>
<message>
<source>error in naming them</source>
<translation>判断类别的误差</translation>
</message>
<message>
<source>score on unseen images; 1 is perfect</source>
<translation>在未见图片上的分数，1 为满分</translation>
</message>
<message>
<source>Choose a file…</source>
<translation>选择文件…</translation>
</message>
<message>
<source>Models</source>
<translation>模型</translation>
</message>
<message>
<source>A YOLOv5 or Boxwright model</source>
<translation>YOLOv5 或 Boxwright 模型</translation>
</message>
<message>
<source>Training is quickest, and needs the fewest images, from the published YOLOv5 weights. They come once from github.com. You can also use a file that you have, or start from random weights.</source>
<translation>从官方 YOLOv5 权重开始，训练最快，所需图片也最少。权重只需从 github.com 下载一次。您也可以使用已有的文件，或从随机权重开始。</translation>
</message>
<message>
<source>Start from random weights</source>
<translation>从随机权重开始</translation>
</message>
<message>
<source>With few labels, a model that also learns from the other images is better.</source>
<translation>标注较少时，同时从其他图像中学习的模型效果更好。</translation>
</message>
<message>
<source>Quick</source>
<translation>快速</translation>
</message>
<message>
<source>Balanced</source>
<translation>均衡</translation>
</message>
<message>
<source>Best</source>
<translation>最佳</translation>
</message>
<message>
<source>Minutes</source>
<translation>分钟</translation>
</message>
<message>
<source>Take them too</source>
<translation>把它们也用上</translation>
</message>
<message>
<source>Learn from the unlabelled images too…</source>
<translation>也从未标注图像中学习…</translation>
</message>
<message>
<source>Settings</source>
<translation>设置</translation>
</message>
<message>
<source>{count:,.0f} images a second on {device}.</source>
<translation>在 {device} 上每秒 {count:,.0f} 张图片。</translation>
</message>
<message>
<source>Finding objects in the unlabelled images, to learn from: {done:,} of {total:,}</source>
<translation>正在未标注图像中查找对象以供学习：{done:,} / {total:,}</translation>
</message>
<message>
<source>Stopped before it had learned anything.</source>
<translation>还没开始学习就停止了。</translation>
</message>
<message numerus="yes">
<source>{count:,} unfinished images are left out.</source>
<translation>
<numerusform>{count:,} 张未完成的图片不参与训练。</numerusform>
</translation>
</message>
<message>
<source>Stopping…</source>
<translation>正在停止…</translation>
</message>
<message>
<source>Getting ready…</source>
<translation>正在准备…</translation>
</message>
<message>
<source>{percent:.0%} done, about {time} left</source>
<translation>已完成 {percent:.0%}，约剩 {time}</translation>
</message>
<message>
<source>That is much slower than forecast. Closing other programs may help.</source>
<translation>这比预计的慢得多。关闭其他程序可能会有帮助。</translation>
</message>
<message>
<source>You can go on labelling meanwhile.</source>
<translation>其间您可以继续标注。</translation>
</message>
<message>
<source>Stopped. The best model so far is kept.</source>
<translation>已停止。目前最好的模型已保留。</translation>
</message>
<message>
<source>These have no boxes, or have suggestions that are still undecided.</source>
<translation>这些图片没有框，或仍有未处理的建议。</translation>
</message>
<message>
<source>Done. There were too few images to give it a score.</source>
<translation>完成。图片太少，无法评分。</translation>
</message>
<message>
<source>Done in {seconds:.0f} s, with a score of {score:.2f} out of 1. Review says what it finds and misses.</source>
<translation>已完成，用时 {seconds:.0f} 秒，得分 {score:.2f}（满分 1）。“评估”页会说明它能找到什么、漏掉什么。</translation>
</message>
<message>
<source>or train for</source>
<translation>或训练</translation>
</message>
<message>
<source>minutes</source>
<translation>分钟</translation>
</message>
<message>
<source>Looking at your labels and this computer…</source>
<translation>正在查看您的标注和这台电脑…</translation>
</message>
<message>
<source>Your images, varied so that the model learns more from each.</source>
<translation>您的图片经过变换，让模型从每一张学到更多。</translation>
</message>
<message>
<source>The model's boxes on images that it has not trained on.</source>
<translation>模型在未训练过的图片上画出的框。</translation>
</message>
<message>
<source>What it learns from</source>
<translation>它学习的内容</translation>
</message>
<message>
<source>What it finds so far</source>
<translation>它目前找到的</translation>
</message>
<message>
<source>Delete “{name}” and its model? This cannot be undone.</source>
<translation>删除“{name}”及其模型？此操作无法撤销。</translation>
</message>
<message>
<source>Runs</source>
<translation>训练记录</translation>
</message>
<message>
<source>Detect with it</source>
<translation>用它检测</translation>
</message>
<message>
<source>Resume</source>
<translation>继续</translation>
</message>
<message>
<source>Use this model</source>
<translation>使用此模型</translation>
</message>
<message>
<source>There is no model yet.</source>
<translation>还没有模型。</translation>
</message>
<message>
<source>It looks at a photo several times. With one look, as on video and in the plot, its mAP50-95 is {score:.3f}.</source>
<translation>它会对一张照片检测多遍。只检测一遍时（视频和曲线图即是如此），其 mAP50-95 为 {score:.3f}。</translation>
</message>
<message>
<source>The model in use suggests boxes, and Detect starts with it.</source>
<translation>使用中的模型负责建议框，也是“检测”页的默认模型。</translation>
</message>
<message numerus="yes">
<source>Scored on {count:,} images.</source>
<translation>
<numerusform>基于 {count:,} 张图片评分。</numerusform>
</translation>
</message>
<message>
<source>Save the curves as CSV…</source>
<translation>将曲线保存为 CSV…</translation>
</message>
<message>
<source>Save the curves as PNG…</source>
<translation>将曲线保存为 PNG…</translation>
</message>
<message>
<source>Name of the run</source>
<translation>训练记录的名称</translation>
</message>
<message>
<source>Save</source>
<translation>保存</translation>
</message>
<message>
<source>Continue on today's labels</source>
<translation>用现在的标注接着训练</translation>
</message>
<message>
<source>Delete…</source>
<translation>删除…</translation>
</message>
<message>
<source>Tiny</source>
<translation>极小</translation>
</message>
<message>
<source>Small</source>
<translation>小</translation>
</message>
<message>
<source>Medium</source>
<translation>中</translation>
</message>
<message>
<source>Large</source>
<translation>大</translation>
</message>
<message>
<source>Largest</source>
<translation>最大</translation>
</message>
<message>
<source>Box gain</source>
<translation>框增益</translation>
</message>
<message>
<source>The weight of lbox, the error in where boxes lie.</source>
<translation>lbox（框位置误差）的权重。</translation>
</message>
<message>
<source>Object gain</source>
<translation>目标增益</translation>
</message>
<message>
<source>The weight of lobj, the error in whether there is an object.</source>
<translation>lobj（有无目标的误差）的权重。</translation>
</message>
<message>
<source>Class gain</source>
<translation>类别增益</translation>
</message>
<message>
<source>The weight of lcls, the error in which class an object has.</source>
<translation>lcls（类别误差）的权重。</translation>
</message>
<message>
<source>Score follows fit</source>
<translation>分数跟随贴合度</translation>
</message>
<message>
<source>At 1, the model learns to give a loose box a lower score. At 0, every box on an object should score in full. YOLOv5 calls this gr.</source>
<translation>为 1 时，模型学着给不贴合的框较低的分数。为 0 时，目标上的每个框都应得满分。YOLOv5 称之为 gr。</translation>
</message>
<message>
<source>Work on close boxes</source>
<translation>侧重接近正确的框</translation>
</message>
<message>
<source>A higher value makes lbox care more for boxes that are nearly right, so that they come to fit tightly. It is the share of α-IoU in lbox.</source>
<translation>值越高，lbox 越侧重已接近正确的框，使其更贴合目标。它是 α-IoU 在 lbox 中所占的比例。</translation>
</message>
<message>
<source>Label smoothing</source>
<translation>标签平滑</translation>
</message>
<message>
<source>Makes the model less sure of classes. It can help where labels have mistakes.</source>
<translation>降低模型对类别的确信度。标注有错误时可能有帮助。</translation>
</message>
<message>
<source>Anchor ratio limit</source>
<translation>锚框比例上限</translation>
</message>
<message>
<source>How far a box's width or height may differ from an anchor's to be learned by it.</source>
<translation>框的宽或高与锚框最多相差多少倍时仍由该锚框学习。</translation>
</message>
<message>
<source>Balance the grids automatically</source>
<translation>自动平衡各网格</translation>
</message>
<message>
<source>The three weights above adapt during the run. YOLOv5 calls this autobalance.</source>
<translation>上面三个权重会在训练中自动调整。YOLOv5 称之为 autobalance。</translation>
</message>
<message>
<source>Best fit sets the score</source>
<translation>由最贴合者决定分数</translation>
</message>
<message>
<source>Where several objects share a prediction, the one that it fits best sets the score to learn. YOLOv5 calls this sort_obj_iou.</source>
<translation>多个目标共用一个预测时，由最贴合的那个决定要学习的分数。YOLOv5 称之为 sort_obj_iou。</translation>
</message>
<message>
<source>Match every box</source>
<translation>匹配每个框</translation>
</message>
<message>
<source>A box beyond the anchor ratio limit is still learned, by its nearest anchor.</source>
<translation>超出锚框比例上限的框仍会由最接近的锚框学习。</translation>
</message>
<message>
<source>Pool the grids</source>
<translation>合并各网格</translation>
</message>
<message>
<source>In lbox and lcls every match weighs the same, whichever grid it is on.</source>
<translation>在 lbox 和 lcls 中，每个匹配的权重相同，与所在网格无关。</translation>
</message>
<message>
<source>Automatic</source>
<translation>自动</translation>
</message>
<message>
<source>Network</source>
<translation>网络</translation>
</message>
<message>
<source>Two designs of YOLOv5. The current one can start from published weights. The classic one starts from nothing, and needs more images and time.</source>
<translation>YOLOv5 的两种结构。当前版可以从官方权重开始。经典版从零开始，需要更多图片和时间。</translation>
</message>
<message>
<source>Start from</source>
<translation>起点</translation>
</message>
<message>
<source>What the model knows before it sees your images.</source>
<translation>模型在看到您的图片之前已有的知识。</translation>
</message>
<message>
<source>Model size</source>
<translation>模型大小</translation>
</message>
<message>
<source>Each larger size is more accurate given enough images, and two or three times slower.</source>
<translation>图片足够时越大越准确，但每级慢两到三倍。</translation>
</message>
<message>
<source>Images are scaled to this. Larger finds smaller objects, and is slower.</source>
<translation>图片会缩放到此尺寸。越大越能发现小目标，也越慢。</translation>
</message>
<message>
<source>Recipe</source>
<translation>训练方案</translation>
</message>
<message>
<source>The stock recipe is much slower. It is for reproducing a YOLOv5 result.</source>
<translation>原版方案慢得多，用于复现 YOLOv5 的结果。</translation>
</message>
<message>
<source>Device</source>
<translation>设备</translation>
</message>
<message>
<source>Automatic takes a GPU where there is one.</source>
<translation>“自动”会在有 GPU 时使用 GPU。</translation>
</message>
<message>
<source>Epochs</source>
<translation>轮数</translation>
</message>
<message>
<source>Passes over the images. It overrides Quick, Balanced and Best.</source>
<translation>遍历图片的次数。它优先于“快速”“均衡”和“最佳”。</translation>
</message>
<message>
<source>Batch</source>
<translation>批量</translation>
</message>
<message>
<source>Images in each step.</source>
<translation>每一步使用的图片数。</translation>
</message>
<message>
<source>Seed</source>
<translation>随机种子</translation>
</message>
<message>
<source>The same seed gives the same run.</source>
<translation>相同的种子得到相同的训练结果。</translation>
</message>
<message>
<source>Full precision</source>
<translation>全精度</translation>
</message>
<message>
<source>Learn from unlabelled images too</source>
<translation>也从未标注图像中学习</translation>
</message>
<message>
<source>Published weights</source>
<translation>官方权重</translation>
</message>
<message>
<source>Random weights</source>
<translation>随机权重</translation>
</message>
<message>
<source>Current (v7)</source>
<translation>当前（v7）</translation>
</message>
<message>
<source>Classic</source>
<translation>经典</translation>
</message>
<message>
<source>Stock YOLOv5</source>
<translation>原版 YOLOv5</translation>
</message>
<message>
<source>Train with 32-bit numbers (float32), which is slower. Otherwise 16-bit ones (bfloat16 or float16) are used where the device is good at them.</source>
<translation>用 32 位数值（float32）训练，速度较慢。否则会在设备擅长时使用 16 位数值（bfloat16 或 float16）。</translation>
</message>
<message>
<source>It gives a better model from few labels, and takes longer.</source>
<translation>标注较少时能得到更好的模型，但耗时更长。</translation>
</message>
<message>
<source>The weight in lobj of the grid whose cells are {stride} pixels wide. The fine one finds small objects, and the coarse one large ones.</source>
<translation>单元格宽 {stride} 像素的网格在 lobj 中的权重。细网格负责小目标，粗网格负责大目标。</translation>
</message>
<message>
<source>Loss</source>
<translation>损失</translation>
</message>
<message>
<source>Fine grid</source>
<translation>细网格</translation>
</message>
<message>
<source>Middle grid</source>
<translation>中网格</translation>
</message>
<message>
<source>Coarse grid</source>
<translation>粗网格</translation>
</message>
<message>
<source>A file…</source>
<translation>文件…</translation>
</message>
<message>
<source>Stop it and leave</source>
<translation>停止并离开</translation>
</message>
<message>
<source>This was stopped: {jobs}.</source>
<translation>已停止：{jobs}。</translation>
</message>
<message>
<source>Too many images cannot be read ({count:,} of {total:,}). {error}</source>
<translation>无法读取的图片太多（{total:,} 张中有 {count:,} 张）。{error}</translation>
</message>
<message>
<source>{name} is not used, as its self-test failed ({error}). Update its driver, and restart the computer.</source>
<translation>未使用 {name}，因为自检失败（{error}）。请更新它的驱动并重启电脑。</translation>
</message>
<message>
<source>{name} is not used, as it gives wrong answers. Update its driver.</source>
<translation>未使用 {name}，因为它的计算结果有误。请更新它的驱动。</translation>
</message>
<message>
<source>{name} is not used, as its memory is full. Close the other programs that use it.</source>
<translation>未使用 {name}，因为显存已满。请关闭占用它的其他程序。</translation>
</message>
<message>
<source>{name} is not used, as it is older than the cards that this build of torch supports. Install torch 2.14 for CUDA 12.6, as docs/gpu.md describes.</source>
<translation>未使用 {name}，因为它比此版本 torch 支持的显卡更旧。请按 docs/gpu.md 安装适用于 CUDA 12.6 的 torch 2.14。</translation>
</message>
<message>
<source>{name} is not used, as it is newer than the cards that this build of torch supports. Install torch's newest CUDA build, as docs/gpu.md describes.</source>
<translation>未使用 {name}，因为它比此版本 torch 支持的显卡更新。请按 docs/gpu.md 安装最新的 CUDA 版 torch。</translation>
</message>
<message>
<source>There is no device “{name}”. Use auto, cpu, mps, cuda or cuda:N.</source>
<translation>没有设备“{name}”。请使用 auto、cpu、mps、cuda 或 cuda:N。</translation>
</message>
<message>
<source>There is no device cuda:{index}: torch detects {gpu_count} CUDA devices. Use the device cpu.</source>
<translation>没有设备 cuda:{index}：torch 检测到 {gpu_count} 个 CUDA 设备。请使用 cpu。</translation>
</message>
<message>
<source>Apple's MPS is not available here. Use the device cpu.</source>
<translation>这里无法使用 Apple 的 MPS。请使用 cpu。</translation>
</message>
<message>
<source>How well this model counts has not been measured.</source>
<translation>尚未测量此模型的计数准确度。</translation>
</message>
<message>
<source>The model's errors were measured with its own settings, and these differ.</source>
<translation>模型的误差是在它自己的设置下测得的，而当前设置与之不同。</translation>
</message>
<message numerus="yes">
<source>The model was checked on only {count:,} images.</source>
<translation>
<numerusform>模型只在 {count:,} 张图片上验证过。</numerusform>
</translation>
</message>
<message>
<source>This model's file does not say what its validation images looked like, so these photos cannot be compared with them. A newly trained model's does.</source>
<translation>此模型文件未描述其验证图像，因此无法与这些照片比较。新训练的模型包含该信息。</translation>
</message>
<message>
<source>These photos differ from those that the model was checked on: {differences}.</source>
<translation>这些照片与验证模型所用的图像不同：{differences}。</translation>
</message>
<message>
<source>The model was checked on too few images that hold these.</source>
<translation>验证模型的图片中，含有这类目标的太少。</translation>
</message>
<message>
<source>The model found too few of these in the images that it was checked on.</source>
<translation>模型在验证图片中找到的这类目标太少。</translation>
</message>
<message numerus="yes">
<source>Check {count:,} more photos to get a range.</source>
<translation>
<numerusform>再核对 {count:,} 张照片即可得到范围。</numerusform>
</translation>
</message>
<message>
<source>The model found none of these in the checked photos. Check more photos.</source>
<translation>模型在已核对的照片中没有找到这类目标。请核对更多照片。</translation>
</message>
<message>
<source>they have other colours</source>
<translation>颜色不同</translation>
</message>
<message>
<source>they have fewer pixels</source>
<translation>像素更少</translation>
</message>
<message>
<source>they have more pixels</source>
<translation>像素更多</translation>
</message>
<message>
<source>they are darker</source>
<translation>更暗</translation>
</message>
<message>
<source>they are brighter</source>
<translation>更亮</translation>
</message>
<message>
<source>they have less contrast</source>
<translation>对比度更低</translation>
</message>
<message>
<source>they have more contrast</source>
<translation>对比度更高</translation>
</message>
<message>
<source>they are less sharp</source>
<translation>更模糊</translation>
</message>
<message>
<source>they have more fine detail</source>
<translation>细节更多</translation>
</message>
<message>
<source>the objects are smaller</source>
<translation>目标更小</translation>
</message>
<message>
<source>the objects are larger</source>
<translation>目标更大</translation>
</message>
<message>
<source>the model is less sure</source>
<translation>模型的把握更低</translation>
</message>
<message>
<source>the model scores them higher</source>
<translation>模型的评分更高</translation>
</message>
<message>
<source>Example boxes</source>
<translation>示例框</translation>
</message>
<message>
<source>{path} is damaged. Delete it, and download it again.</source>
<translation>{path} 已损坏。请删除它并重新下载。</translation>
</message>
<message>
<source>{folder} lacks the file model.safetensors of {models}.</source>
<translation>{folder} 缺少 {models} 的 model.safetensors 文件。</translation>
</message>
<message>
<source>{path} was replaced by an image of another size.</source>
<translation>{path} 已被另一尺寸的图片替换。</translation>
</message>
<message>
<source>{path} has {width}×{height} pixels, over the limit of {max_pixels} megapixels. Cut it into parts.</source>
<translation>{path} 有 {width}×{height} 像素，超过了 {max_pixels} 百万像素的上限。请将它切分。</translation>
</message>
<message>
<source>{path} is missing.</source>
<translation>{path} 已丢失。</translation>
</message>
<message>
<source>{path} is not a JPEG, PNG, WebP, BMP, TIFF, HEIC or AVIF image.</source>
<translation>{path} 不是 JPEG、PNG、WebP、BMP、TIFF、HEIC 或 AVIF 图片。</translation>
</message>
<message>
<source>{path} cannot be read: {error}.</source>
<translation>无法读取 {path}：{error}。</translation>
</message>
<message>
<source>{path} holds several pages. Save each as a file of its own.</source>
<translation>{path} 含有多页。请把每页另存为单独的文件。</translation>
</message>
<message>
<source>{path} has too many bands or pixels to decode.</source>
<translation>{path} 的波段或像素过多，无法解码。</translation>
</message>
<message>
<source>Overlap that makes two boxes one</source>
<translation>两个框算作一个的重叠度</translation>
</message>
<message>
<source>Passes over each photo</source>
<translation>每张照片的检测遍数</translation>
</message>
<message>
<source>Photos cut into parts of</source>
<translation>照片的切片大小</translation>
</message>
<message>
<source>The export differs from the model by {difference:.1%}, over the tolerance of {tolerance:.0%}, so {path} was not written.</source>
<translation>导出结果与模型相差 {difference:.1%}，超过 {tolerance:.0%} 的容差，因此没有写入 {path}。</translation>
</message>
<message>
<source>The unlabelled images did not help, so the first round's model is kept.</source>
<translation>未标注图像没有带来提升，因此保留第一轮的模型。</translation>
</message>
<message>
<source>This model finds nothing yet, as no box reaches its confidence threshold. Train it for longer, or label more images.</source>
<translation>此模型还找不到任何目标，因为没有框达到它的置信度阈值。请训练更久，或标注更多图片。</translation>
</message>
<message>
<source>Another program has {path} open, so the newer version is saved beside it as {name}.</source>
<translation>{path} 已被其他程序打开，因此新版本另存在同一位置，名为 {name}。</translation>
</message>
<message>
<source>{message} It is left out.</source>
<translation>{message} 已略去。</translation>
</message>
<message>
<source>CUDA graph replay failed its self-test, so the slower eager mode is used.</source>
<translation>CUDA 图重放未通过自检，改用较慢的即时执行模式。</translation>
</message>
<message>
<source>GPU augmentation failed its self-test, so the slower CPU path is used.</source>
<translation>GPU 数据增强未通过自检，改由 CPU 进行，速度较慢。</translation>
</message>
<message>
<source>Another process of this run has died. Its last checkpoint is kept: go on with --resume.</source>
<translation>本次训练的另一个进程已退出。上一个检查点已保留：请用 --resume 继续。</translation>
</message>
<message>
<source>The loss became NaN or infinite in {precision}. Training continues in float32 from the last checkpoint.</source>
<translation>损失在 {precision} 下变为 NaN 或无穷大。训练将从上一个检查点以 float32 继续。</translation>
</message>
<message>
<source>The device ran out of memory. Training continues with batch size {batch_size}.</source>
<translation>设备内存不足。训练将以批量 {batch_size} 继续。</translation>
</message>
<message>
<source>The loss is NaN or infinite, even in float32. Undo any changes to the loss settings.</source>
<translation>即使在 float32 下损失也是 NaN 或无穷大。请撤销对损失设置的更改。</translation>
</message>
<message>
<source>The device ran out of memory at batch size {batch_size}. Choose a smaller model, image size or batch size.</source>
<translation>批量为 {batch_size} 时设备内存不足。请选择更小的模型、图像尺寸或批量。</translation>
</message>
<message>
<source>The loss has no option {name}. It has: {names}.</source>
<translation>损失没有 {name} 这个选项。可用的有：{names}。</translation>
</message>
<message>
<source>There are no boxes to learn from. Label some images first.</source>
<translation>没有可供学习的框。请先标注一些图片。</translation>
</message>
<message>
<source>Class indices must be between 0 and {max_index}, got {index}.</source>
<translation>类别索引须在 0 到 {max_index} 之间，实际为 {index}。</translation>
</message>
<message>
<source>The image size must be between 64 and {max_image_size}, got {image_size}.</source>
<translation>图像尺寸须在 64 到 {max_image_size} 之间，实际为 {image_size}。</translation>
</message>
<message>
<source>A loss option has a wrong value: {error}.</source>
<translation>某个损失选项的值有误：{error}。</translation>
</message>
<message>
<source>This round uses the labelled images only. {error}</source>
<translation>本轮只使用已标注图像。{error}</translation>
</message>
<message>
<source>The feature models are no longer on this computer.</source>
<translation>特征模型已不在这台电脑上。</translation>
</message>
<message>
<source>{path} already holds a run. Resume it, or use another folder.</source>
<translation>{path} 中已有一次训练。请继续它，或使用其他文件夹。</translation>
</message>
<message>
<source>The run's file {path} cannot be read: {error}.</source>
<translation>无法读取训练文件 {path}：{error}。</translation>
</message>
<message>
<source>The run in {folder} has no checkpoint to resume from.</source>
<translation>{folder} 中的训练没有可供继续的检查点。</translation>
</message>
<message>
<source>What came from {url} is not the published file: its SHA-256 differs. It was discarded. Try again.</source>
<translation>从 {url} 得到的不是官方文件：SHA-256 不符，已丢弃。请重试。</translation>
</message>
<message>
<source>{url} could not be downloaded: {reason}. Check the connection, or fetch the file elsewhere and choose it.</source>
<translation>无法下载 {url}：{reason}。请检查网络，或在别处下载后选择该文件。</translation>
</message>
<message>
<source>There is no model file at {path}.</source>
<translation>{path} 处没有模型文件。</translation>
</message>
<message>
<source>{path} holds tensors, but is not a Boxwright model.</source>
<translation>{path} 含有张量，但不是 Boxwright 模型。</translation>
</message>
<message>
<source>{path} is not a model file, or it is cut off.</source>
<translation>{path} 不是模型文件，或不完整。</translation>
</message>
<message>
<source>The published YOLOv5 weights are by Ultralytics, under the GPL family of licences (GPL-3.0 when released, AGPL-3.0 since). Those terms may apply to models that you train from them.</source>
<translation>官方 YOLOv5 权重由 Ultralytics 发布，采用 GPL 系列许可证（发布时为 GPL-3.0，其后为 AGPL-3.0）。这些条款可能适用于您由它们训练出的模型。</translation>
</message>
<message>
<source>{path} is {kind}. Boxwright opens YOLOv5 detection models of releases 6.0 to 7.0, sizes n to x.</source>
<translation>{path} 是{kind}。Boxwright 能打开 6.0 到 7.0 版、n 到 x 大小的 YOLOv5 检测模型。</translation>
</message>
<message>
<source>an Ultralytics model (YOLOv8 or later, or YOLOv5u)</source>
<translation>Ultralytics 模型（YOLOv8 及以后，或 YOLOv5u）</translation>
</message>
<message>
<source>a YOLOv5 segmentation model</source>
<translation>YOLOv5 分割模型</translation>
</message>
<message>
<source>a YOLOv5 classification model</source>
<translation>YOLOv5 分类模型</translation>
</message>
<message>
<source>a YOLOv5 model from before release 6.0</source>
<translation>6.0 版之前的 YOLOv5 模型</translation>
</message>
<message>
<source>a YOLO model with changed layers ({name})</source>
<translation>改动过网络层的 YOLO 模型（{name}）</translation>
</message>
<message>
<source>{path} names {name}, which no YOLOv5 model needs and which could run code. It was not opened.</source>
<translation>{path} 引用了 {name}，YOLOv5 模型不需要它，而且它可能执行代码。文件未被打开。</translation>
</message>
<message>
<source>a torch file without a YOLOv5 model in it</source>
<translation>不含 YOLOv5 模型的 torch 文件</translation>
</message>
<message>
<source>a YOLOv5 model with four levels, such as a P6 model</source>
<translation>有四个检测层的 YOLOv5 模型（如 P6 模型）</translation>
</message>
<message>
<source>a YOLO model with changed layers</source>
<translation>改动过网络层的 YOLO 模型</translation>
</message>
<message>
<source>a YOLOv5 model of a custom width</source>
<translation>自定义宽度的 YOLOv5 模型</translation>
</message>
<message>
<source>in an old torch format, from before YOLOv5 6.0</source>
<translation>YOLOv5 6.0 之前的旧 torch 格式文件</translation>
</message>
<message>
<source>{path} is cut off or damaged. Copy or download it again.</source>
<translation>{path} 不完整或已损坏。请重新复制或下载。</translation>
</message>
<message>
<source>damaged, or no YOLOv5 model</source>
<translation>已损坏的文件，或不是 YOLOv5 模型</translation>
</message>
<message>
<source>This model's layers are not those of YOLOv5 {network} {size} with {count} classes: it was changed, fused or damaged.</source>
<translation>此模型的网络层与 {count} 个类别的 YOLOv5 {network} {size} 不符：它被改动、融合或损坏了。</translation>
</message>
<message>
<source>Methods</source>
<translation>方法</translation>
</message>
<message>
<source>Counts and densities by region</source>
<translation>各区域的数量和密度</translation>
</message>
<message>
<source>{name}, by group</source>
<translation>{name}，按组</translation>
</message>
<message>
<source>Counted in each folder</source>
<translation>各文件夹的计数</translation>
</message>
<message>
<source>Examples, drawn at random</source>
<translation>随机抽取的示例</translation>
</message>
<message>
<source>Left out</source>
<translation>已略去</translation>
</message>
<message>
<source>Model and settings</source>
<translation>模型和设置</translation>
</message>
<message>
<source>Where the counting was done</source>
<translation>计数位置</translation>
</message>
<message>
<source>Time that was not observed is grey in a chart, and blank in the table.</source>
<translation>未观测的时间在图表中为灰色，在表格中留空。</translation>
</message>
<message>
<source>How it was counted</source>
<translation>计数方法</translation>
</message>
<message>
<source>An object's place is the foot of its box. One that leaves the picture, or is hidden for long, is a new object when it comes back.</source>
<translation>目标的位置以框的底部为准。目标离开画面或被长时间遮挡后再出现，会算作新目标。</translation>
</message>
</context>
</TS>
